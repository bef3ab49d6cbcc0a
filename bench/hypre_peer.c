// Times hypre's BoomerAMG under CG or BiCGStab, with equal runs of rows on MPI's ranks. amg_peers.py
// compiles and runs it.
//
//   hypre_peer SYSTEM X [NAME=NUMBER...]
//
// SYSTEM holds the int32 rows, entries and modes; int32 row lengths and columns; then in doubles the values, b and the
// modes. It writes x to X, and prints the milliseconds of the set-up and of the solve, and the iterations.
// Loading the matrix into hypre is not timed.
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(HYPRE_Int) == 4 && sizeof(HYPRE_BigInt) == 4 && sizeof(HYPRE_Complex) == 8,
               "hypre must have 32-bit indices and real doubles");

static void require(int holds, const char* what) {
    if (holds) return;
    fprintf(stderr, "hypre_peer: cannot %s\n", what);
    exit(2);
}

static void* read_array(FILE* file, size_t width, size_t count) {
    void* array = malloc(width * count);
    require(array != NULL && fread(array, width, count, file) == count, "read the system");
    return array;
}

static double setting(char** words, const char* name, double otherwise) {
    const size_t length = strlen(name);
    for (; *words != NULL; ++words)
        if (strncmp(*words, name, length) == 0 && (*words)[length] == '=') return atof(*words + length + 1);
    return otherwise;
}

/// Of the `n` consecutive `rows` of this rank. The values are those of all rows.
static HYPRE_IJVector make_vector(int n, const int* rows, const double* values) {
    HYPRE_IJVector v;
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, rows[0], rows[n - 1], &v);
    HYPRE_IJVectorSetObjectType(v, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(v);
    HYPRE_IJVectorSetValues(v, n, rows, values + rows[0]);
    HYPRE_IJVectorAssemble(v);
    return v;
}

static HYPRE_ParVector object_of(HYPRE_IJVector v) {
    void* object;
    HYPRE_IJVectorGetObject(v, &object);
    return object;
}

/// What is not named is hypre's default for a CPU.
static HYPRE_Solver make_cycle(char** words, int ranks, int modes, HYPRE_ParVector* vectors) {
    HYPRE_Solver amg;
    HYPRE_BoomerAMGCreate(&amg);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_BoomerAMGSetKeepTranspose(amg, 1);
    // Gauss-Seidel down and backwards up. One rank has no need of the default's l1 terms.
    HYPRE_BoomerAMGSetCycleRelaxType(amg, ranks == 1 ? 3 : 13, 1);
    HYPRE_BoomerAMGSetCycleRelaxType(amg, ranks == 1 ? 4 : 14, 2);
    HYPRE_BoomerAMGSetCoarsenType(amg, (int)setting(words, "coarsen", 10));
    HYPRE_BoomerAMGSetInterpType(amg, (int)setting(words, "interp", 6));
    HYPRE_BoomerAMGSetPMaxElmts(amg, (int)setting(words, "pmax", 4));
    HYPRE_BoomerAMGSetStrongThreshold(amg, setting(words, "strength", 0.25));
    HYPRE_BoomerAMGSetAggNumLevels(amg, (int)setting(words, "aggressive", 0));
    HYPRE_BoomerAMGSetAggInterpType(amg, (int)setting(words, "agg_interp", 4));
    HYPRE_BoomerAMGSetAggPMaxElmts(amg, (int)setting(words, "agg_pmax", 0));
    HYPRE_BoomerAMGSetAggP12MaxElmts(amg, (int)setting(words, "agg_pmax", 0));
    HYPRE_BoomerAMGSetNumFunctions(amg, (int)setting(words, "functions", 1));
    HYPRE_BoomerAMGSetNodal(amg, (int)setting(words, "nodal", 0));
    if (setting(words, "rotations", 0) != 0) {
        HYPRE_BoomerAMGSetNodalDiag(amg, 1);
        HYPRE_BoomerAMGSetInterpVectors(amg, modes, vectors);
        HYPRE_BoomerAMGSetInterpVecVariant(amg, 2);
        HYPRE_BoomerAMGSetInterpVecQMax(amg, 4);
        // The last level may be singular with the added unknowns, so it is smoothed and not solved.
        HYPRE_BoomerAMGSetCycleRelaxType(amg, 8, 3);
    }
    return amg;
}

int main(int argc, char** argv) {
    require(argc >= 3, "run without SYSTEM and X");
    MPI_Init(NULL, NULL);
    HYPRE_Init();
    char** words = argv + 3;
    FILE* file = fopen(argv[1], "rb");
    require(file != NULL, "open the system");
    const int32_t* sizes = read_array(file, 4, 3);
    const int all = sizes[0], entries = sizes[1], modes = sizes[2];
    int32_t* lengths = read_array(file, 4, all);
    const int32_t* columns = read_array(file, 4, entries);
    const double* values = read_array(file, 8, entries);
    int rank = 0, ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int unknowns = (int)setting(words, "functions", 1), share = all / unknowns / ranks * unknowns;
    const int first = rank * share, n = rank + 1 < ranks ? share : all - first;
    require(share > 0, "give each rank a row");
    int* rows = malloc(n * sizeof(int));
    double* solution = calloc(all, sizeof(double));
    HYPRE_ParVector vectors[3];
    require(rows != NULL && solution != NULL && modes <= 3, "hold the system");
    for (int i = 0; i < n; ++i) rows[i] = first + i;
    for (int i = 0; i < first; ++i) columns += lengths[i], values += lengths[i];

    HYPRE_IJMatrix matrix;
    void* a;
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, first + n - 1, first, first + n - 1, &matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    HYPRE_IJMatrixSetRowSizes(matrix, lengths + first);
    HYPRE_IJMatrixInitialize(matrix);
    HYPRE_IJMatrixSetValues(matrix, n, lengths + first, rows, columns, values);
    HYPRE_IJMatrixAssemble(matrix);
    HYPRE_IJMatrixGetObject(matrix, &a);
    HYPRE_ParVector b = object_of(make_vector(n, rows, read_array(file, 8, all)));
    for (int k = 0; k < modes; ++k) vectors[k] = object_of(make_vector(n, rows, read_array(file, 8, all)));
    HYPRE_IJVector x = make_vector(n, rows, solution);
    require(HYPRE_GetError() == 0, "load the system into hypre");

    const double rtol = setting(words, "rtol", 1e-8);
    const int limit = 1000;
    HYPRE_Solver amg = make_cycle(words, ranks, modes, vectors), method;
    int iterations = 0;
    double ready;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (setting(words, "symmetric", 1) != 0) {
        HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &method);
        HYPRE_ParCSRPCGSetTol(method, rtol);
        HYPRE_ParCSRPCGSetTwoNorm(method, 1);
        HYPRE_ParCSRPCGSetMaxIter(method, limit);
        HYPRE_ParCSRPCGSetPrecond(method, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
        HYPRE_ParCSRPCGSetup(method, a, b, object_of(x));
        ready = MPI_Wtime();
        HYPRE_ParCSRPCGSolve(method, a, b, object_of(x));
        HYPRE_ParCSRPCGGetNumIterations(method, &iterations);
    } else {
        HYPRE_ParCSRBiCGSTABCreate(MPI_COMM_WORLD, &method);
        HYPRE_ParCSRBiCGSTABSetTol(method, rtol);
        HYPRE_ParCSRBiCGSTABSetMaxIter(method, limit);
        HYPRE_ParCSRBiCGSTABSetPrecond(method, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
        HYPRE_ParCSRBiCGSTABSetup(method, a, b, object_of(x));
        ready = MPI_Wtime();
        HYPRE_ParCSRBiCGSTABSolve(method, a, b, object_of(x));
        HYPRE_ParCSRBiCGSTABGetNumIterations(method, &iterations);
    }
    if (rank == 0) printf("%.6g %.6g %d\n", 1e3 * (ready - start), 1e3 * (MPI_Wtime() - ready), iterations);

    HYPRE_IJVectorGetValues(x, n, rows, solution + first);
    MPI_Allreduce(MPI_IN_PLACE, solution, all, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) {
        file = fopen(argv[2], "wb");
        require(file != NULL && fwrite(solution, 8, all, file) == (size_t)all && fclose(file) == 0, "write x");
    }
    return MPI_Finalize();
}
