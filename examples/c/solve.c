/* Solves a lower triangular system through the C interface, on the GPU if there is one. */
#include <stdio.h>
#include <stdlib.h>
#include <trivet/trivet.h>

static void check(trivet_status status) {
    if (status == TRIVET_SUCCESS) return;
    fprintf(stderr, "%s\n", trivet_last_error());
    exit(1);
}

static void* upload(trivet_context* ctx, const void* host, size_t bytes) {
    void* memory;
    check(trivet_allocate(ctx, bytes, &memory));
    check(trivet_copy(ctx, memory, host, bytes));
    return memory;
}

int main(void) {
    trivet_context* ctx;
    check(trivet_gpu_available() ? trivet_context_create_gpu(NULL, -1, &ctx) : trivet_context_create_cpu(0, &ctx));

    const int32_t offsets[] = {0, 1, 3}, columns[] = {0, 0, 1};
    const double values[] = {2, 1, 4};
    double host_x[] = {2, 9};
    const trivet_csr a = {.scalar_type = TRIVET_DOUBLE,
                          .index_type = TRIVET_INT32,
                          .rows = 2,
                          .cols = 2,
                          .nnz = 3,
                          .offsets = upload(ctx, offsets, sizeof offsets),
                          .indices = upload(ctx, columns, sizeof columns),
                          .values = upload(ctx, values, sizeof values)};
    void* x = upload(ctx, host_x, sizeof host_x);

    trivet_trsv_plan* plan;
    int64_t pivot;
    check(trivet_trsv_create(ctx, &a, TRIVET_LOWER, TRIVET_DIAG_STORED, TRIVET_OP_NONE, &plan));
    check(trivet_trsv_zero_pivot(plan, &pivot));
    check(trivet_trsv_solve(plan, NULL, x, x));
    check(trivet_copy(ctx, host_x, x, sizeof host_x));
    check(trivet_synchronize(ctx));
    printf("x = (%g, %g)\n", host_x[0], host_x[1]);

    trivet_trsv_destroy(plan);
    trivet_deallocate(ctx, x);
    trivet_deallocate(ctx, a.offsets);
    trivet_deallocate(ctx, a.indices);
    trivet_deallocate(ctx, a.values);
    trivet_context_destroy(ctx);
    return pivot == -1 && host_x[0] == 1 && host_x[1] == 2 ? 0 : 1;
}
