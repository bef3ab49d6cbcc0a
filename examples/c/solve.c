/* Solves a sparse system through the C interface, on the GPU if there is one. */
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

    const int32_t offsets[] = {0, 2, 4}, columns[] = {0, 1, 0, 1};
    const double values[] = {2, 1, 1, 4}, host_b[] = {4, 9};
    double host_x[] = {0, 0};
    const trivet_csr a = {.scalar_type = TRIVET_DOUBLE,
                          .index_type = TRIVET_INT32,
                          .rows = 2,
                          .cols = 2,
                          .nnz = 4,
                          .offsets = upload(ctx, offsets, sizeof offsets),
                          .indices = upload(ctx, columns, sizeof columns),
                          .values = upload(ctx, values, sizeof values)};
    void* b = upload(ctx, host_b, sizeof host_b);
    void* x = upload(ctx, host_x, sizeof host_x);

    trivet_solve_result result;
    check(trivet_solve(ctx, &a, b, x, NULL, &result));
    check(trivet_copy(ctx, host_x, x, sizeof host_x));
    check(trivet_synchronize(ctx));
    printf("x = (%g, %g)\n", host_x[0], host_x[1]);

    trivet_deallocate(ctx, b);
    trivet_deallocate(ctx, x);
    trivet_deallocate(ctx, a.offsets);
    trivet_deallocate(ctx, a.indices);
    trivet_deallocate(ctx, a.values);
    trivet_context_destroy(ctx);
    const double off[] = {host_x[0] - 1, host_x[1] - 2};
    return result.stop == TRIVET_SOLVE_CONVERGED && off[0] * off[0] + off[1] * off[1] < 1e-12 ? 0 : 1;
}
