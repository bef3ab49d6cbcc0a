// An ordinary PETSc program, which knows nothing of trivet. It solves the system in each file of -systems in turn,
// with one matrix object and one solver, and writes the solution to the file's name with ".x" added.
//
// A file has int64 n and nnz; n + 1 offsets and nnz columns, in int64; then nnz values and b, in complex doubles.
#include <petscksp.h>

typedef struct {
    int64_t n, nnz, *offsets, *columns;
    double *values, *b;
} linear_system;

static PetscErrorCode read_array(FILE* file, int64_t count, void* array) {
    PetscCall(PetscMalloc(8 * count, (char**)array));
    PetscCheck(fread(*(char**)array, 8, count, file) == (size_t)count, PETSC_COMM_SELF, PETSC_ERR_FILE_READ,
               "short file");
    return 0;
}

static PetscErrorCode read_system(const char* path, linear_system* s) {
    FILE* file = fopen(path, "rb");
    PetscCheck(file && fread(&s->n, 8, 1, file) && fread(&s->nnz, 8, 1, file), PETSC_COMM_SELF, PETSC_ERR_FILE_READ,
               "cannot read %s", path);
    PetscCall(read_array(file, s->n + 1, &s->offsets));
    PetscCall(read_array(file, s->nnz, &s->columns));
    PetscCall(read_array(file, 2 * s->nnz, &s->values));
    PetscCall(read_array(file, 2 * s->n, &s->b));
    return fclose(file);
}

static PetscScalar scalar_at(const double* pairs, int64_t k) {
#ifdef PETSC_USE_COMPLEX
    return PetscCMPLX(pairs[2 * k], pairs[2 * k + 1]);
#else
    return pairs[2 * k];
#endif
}

/// With -idle_ranks, the odd ranks own no rows.
static PetscErrorCode create_matrix(const linear_system* s, Mat* a) {
    PetscMPIInt rank, ranks;
    PetscBool idle = PETSC_FALSE;
    PetscInt local = PETSC_DECIDE, longest = 0;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-idle_ranks", &idle, NULL));
    if (idle) local = rank % 2 ? 0 : s->n * (rank / 2 + 1) / ((ranks + 1) / 2) - s->n * (rank / 2) / ((ranks + 1) / 2);
    for (int64_t i = 0; i < s->n; ++i) longest = PetscMax(longest, s->offsets[i + 1] - s->offsets[i]);
    PetscCall(MatCreate(PETSC_COMM_WORLD, a));
    PetscCall(MatSetSizes(*a, local, local, s->n, s->n));
    PetscCall(MatSetFromOptions(*a));
    PetscCall(MatSeqAIJSetPreallocation(*a, longest, NULL));
    PetscCall(MatMPIAIJSetPreallocation(*a, longest, NULL, longest, NULL));
    PetscCall(MatSetUp(*a));
    return MatSetOption(*a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE);
}

static PetscErrorCode fill(const linear_system* s, Mat a, Vec b) {
    PetscInt first, end;
    PetscCall(MatGetOwnershipRange(a, &first, &end));
    for (PetscInt i = first; i < end; ++i) {
        for (int64_t k = s->offsets[i]; k < s->offsets[i + 1]; ++k)
            PetscCall(MatSetValue(a, i, s->columns[k], scalar_at(s->values, k), INSERT_VALUES));
        PetscCall(VecSetValue(b, i, scalar_at(s->b, i), INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
    PetscCall(VecAssemblyBegin(b));
    return VecAssemblyEnd(b);
}

/// Puts a later system into the same objects: entry by entry, or from a second matrix with -by_axpy or -by_replacing.
static PetscErrorCode refill(const linear_system* s, Mat a, Vec b) {
    PetscBool by_axpy = PETSC_FALSE, by_replacing = PETSC_FALSE;
    Mat second;
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-by_axpy", &by_axpy, NULL));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-by_replacing", &by_replacing, NULL));
    PetscCall(MatZeroEntries(a));
    if (!by_axpy && !by_replacing) return fill(s, a, b);
    PetscCall(create_matrix(s, &second));
    PetscCall(fill(s, second, b));
    PetscCall(by_axpy ? MatAXPY(a, 1, second, DIFFERENT_NONZERO_PATTERN) : MatHeaderReplace(a, &second));
    return MatDestroy(&second);
}

/// -coordinates names a file of three doubles a node, whose rigid-body modes become the near-null space. For one rank.
static PetscErrorCode attach_modes(Mat a) {
    char path[PETSC_MAX_PATH_LEN];
    PetscBool given;
    PetscInt n;
    double* xyz;
    Vec coordinates;
    MatNullSpace modes;
    PetscCall(PetscOptionsGetString(NULL, NULL, "-coordinates", path, sizeof path, &given));
    if (!given) return 0;
    PetscCall(MatCreateVecs(a, &coordinates, NULL));
    PetscCall(VecGetSize(coordinates, &n));
    FILE* file = fopen(path, "rb");
    PetscCheck(file, PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN, "cannot open %s", path);
    PetscCall(read_array(file, n, &xyz));
    for (PetscInt i = 0; i < n; ++i) PetscCall(VecSetValue(coordinates, i, xyz[i], INSERT_VALUES));
    PetscCall(VecAssemblyBegin(coordinates) || VecAssemblyEnd(coordinates));
    PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
    PetscCall(MatSetNearNullSpace(a, modes));
    return MatNullSpaceDestroy(&modes) || VecDestroy(&coordinates) || PetscFree(xyz) || fclose(file);
}

/// Each rank writes its own lines, so a test sees whether they agree.
static PetscErrorCode report(KSP ksp, Vec x, const char* path) {
    KSPConvergedReason reason;
    PetscInt iterations, count;
    const PetscScalar* values;
    char name[PETSC_MAX_PATH_LEN];
    FILE* file;
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(PetscSNPrintf(name, sizeof name, "%s.x", path));
    PetscCall(PetscFOpen(PETSC_COMM_WORLD, name, "w", &file));
    PetscCall(PetscSynchronizedFPrintf(PETSC_COMM_WORLD, file, "# %s %" PetscInt_FMT "\n", KSPConvergedReasons[reason],
                                       iterations));
    PetscCall(VecGetLocalSize(x, &count));
    PetscCall(VecGetArrayRead(x, &values));
    for (PetscInt i = 0; i < count; ++i)
        PetscCall(PetscSynchronizedFPrintf(PETSC_COMM_WORLD, file, "%.17e %.17e\n", (double)PetscRealPart(values[i]),
                                           (double)PetscImaginaryPart(values[i])));
    PetscCall(VecRestoreArrayRead(x, &values));
    PetscCall(PetscSynchronizedFlush(PETSC_COMM_WORLD, file));
    return PetscFClose(PETSC_COMM_WORLD, file);
}

int main(int argc, char** argv) {
    char* paths[64];
    PetscInt count = 64;
    PetscBool transpose = PETSC_FALSE, separate = PETSC_FALSE;
    KSP ksp = NULL;
    Mat a = NULL;
    Vec b = NULL, x = NULL;

    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "scalars: %s, CUDA: %s\n", PetscDefined(USE_COMPLEX) ? "complex" : "real",
                          PetscDefined(HAVE_CUDA) ? "yes" : "no"));
    PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-systems", paths, &count, NULL));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-transpose", &transpose, NULL));
    // The systems have nothing in common, so each gets objects of its own.
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-separate", &separate, NULL));
    for (PetscInt k = 0; k < count; ++k) {
        linear_system s;
        PetscCall(read_system(paths[k], &s));
        if (!ksp) {
            PetscCall(create_matrix(&s, &a));
            PetscCall(MatCreateVecs(a, &x, &b));
            PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
            PetscCall(fill(&s, a, b));
            PetscCall(attach_modes(a));
        } else {
            PetscCall(refill(&s, a, b));
        }
        PetscCall(KSPSetOperators(ksp, a, a));
        PetscCall(KSPSetFromOptions(ksp));
        PetscCall(transpose ? KSPSolveTranspose(ksp, b, x) : KSPSolve(ksp, b, x));
        PetscCall(report(ksp, x, paths[k]));
        PetscCall(PetscFree(s.offsets) || PetscFree(s.columns) || PetscFree(s.values) || PetscFree(s.b) ||
                  PetscFree(paths[k]));
        if (separate || k == count - 1)
            PetscCall(KSPDestroy(&ksp) || MatDestroy(&a) || VecDestroy(&x) || VecDestroy(&b));
    }
    return PetscFinalize();
}
