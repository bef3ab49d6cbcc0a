/* trivet's subset of the HIP runtime: CUDA where there is a GPU, host memory where there is none.
   TRIVET_DEVICE=cpu or gpu overrides the choice. Link trivet-hip. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../trivet_compat/language.h"

#if !defined(__CUDACC__) && !defined(__host__)
#define __host__
#define __device__
#endif

#define hipStreamDefault 0
#define hipStreamNonBlocking 1
#define hipHostMallocDefault 0
#define hipMemAttachGlobal 1

/* A CUDA error that is not listed here keeps its number. */
typedef enum hipError_t TRIVET_INT_BASED {
    hipSuccess = 0,
    hipErrorInvalidValue = 1,
    hipErrorOutOfMemory = 2,
    hipErrorMemoryAllocation = 2,
    hipErrorNotInitialized = 3,
    hipErrorInvalidDevicePointer = 17,
    hipErrorInvalidMemcpyDirection = 21,
    hipErrorNoDevice = 100,
    hipErrorInvalidDevice = 101,
    hipErrorInvalidHandle = 400,
    hipErrorInvalidResourceHandle = 400,
    hipErrorNotReady = 600,
    hipErrorLaunchOutOfResources = 701,
    hipErrorNotSupported = 801,
    hipErrorStreamCaptureUnsupported = 900,
    hipErrorStreamCaptureInvalidated = 901,
    hipErrorUnknown = 999
} hipError_t;

typedef enum hipMemcpyKind TRIVET_INT_BASED {
    hipMemcpyHostToHost = 0,
    hipMemcpyHostToDevice = 1,
    hipMemcpyDeviceToHost = 2,
    hipMemcpyDeviceToDevice = 3,
    hipMemcpyDefault = 4
} hipMemcpyKind;

/* On a GPU these are CUDA's stream, event and graphs, and may be cast to and from them. */
typedef struct ihipStream_t* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;
typedef struct ihipGraph* hipGraph_t;
typedef struct hipGraphNode* hipGraphNode_t;
typedef struct hipGraphExec* hipGraphExec_t;
typedef void* hipDeviceptr_t;

typedef enum hipStreamCaptureMode TRIVET_INT_BASED {
    hipStreamCaptureModeGlobal = 0,
    hipStreamCaptureModeThreadLocal = 1,
    hipStreamCaptureModeRelaxed = 2
} hipStreamCaptureMode;

typedef enum hipStreamCaptureStatus TRIVET_INT_BASED {
    hipStreamCaptureStatusNone = 0,
    hipStreamCaptureStatusActive = 1,
    hipStreamCaptureStatusInvalidated = 2
} hipStreamCaptureStatus;

/* Each is a field of hipDeviceProp_t. */
typedef enum hipDeviceAttribute_t TRIVET_INT_BASED {
    hipDeviceAttributeClockRate = 5,
    hipDeviceAttributeL2CacheSize = 19,
    hipDeviceAttributeComputeCapabilityMajor = 23,
    hipDeviceAttributeManagedMemory = 24,
    hipDeviceAttributeMaxGridDimX = 29,
    hipDeviceAttributeMaxGridDimY = 30,
    hipDeviceAttributeMaxGridDimZ = 31,
    hipDeviceAttributeMaxThreadsPerBlock = 56,
    hipDeviceAttributeMemoryBusWidth = 59,
    hipDeviceAttributeMemoryClockRate = 60,
    hipDeviceAttributeComputeCapabilityMinor = 61,
    hipDeviceAttributeMultiprocessorCount = 63,
    hipDeviceAttributeMaxSharedMemoryPerBlock = 74,
    hipDeviceAttributeWarpSize = 87
} hipDeviceAttribute_t;

/* On a CPU: its memory, its threads as multiprocessors, and 1 or 0 for the rest. */
typedef struct hipDeviceProp_t {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock;
    int warpSize, maxThreadsPerBlock, multiProcessorCount, l2CacheSize, major, minor;
    int clockRate, memoryClockRate; /* kHz */
    int memoryBusWidth, managedMemory, maxGridSize[3];
} hipDeviceProp_t;

TRIVET_BEGIN_C

hipError_t hipGetLastError(void);
hipError_t hipPeekAtLastError(void);
const char* hipGetErrorName(hipError_t error);
const char* hipGetErrorString(hipError_t error);

hipError_t hipGetDeviceCount(int* count);
hipError_t hipGetDevice(int* device);
hipError_t hipSetDevice(int device);
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device);
hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device);
hipError_t hipDeviceSynchronize(void);
/* Waits, and frees what the calls below have allocated on the current device. */
hipError_t hipDeviceReset(void);

/* No bytes give a null pointer, and freeing one succeeds. */
hipError_t hipMalloc(void** memory, size_t bytes);
hipError_t hipMallocManaged(void** memory, size_t bytes, unsigned flags TRIVET_DEFAULT(hipMemAttachGlobal));
hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned flags TRIVET_DEFAULT(hipHostMallocDefault));
hipError_t hipFree(void* memory);
hipError_t hipHostFree(void* memory);
hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes);
/* Knows the allocations of the three calls above. */
hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* bytes, hipDeviceptr_t inside);

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind);
hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream TRIVET_DEFAULT(nullptr));
hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       hipMemcpyKind kind);
hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t stream TRIVET_DEFAULT(nullptr));
hipError_t hipMemset(void* to, int byte, size_t bytes);
hipError_t hipMemsetAsync(void* to, int byte, size_t bytes, hipStream_t stream TRIVET_DEFAULT(nullptr));

hipError_t hipStreamCreate(hipStream_t* stream);
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags);
hipError_t hipStreamSynchronize(hipStream_t stream);
hipError_t hipStreamDestroy(hipStream_t stream);

/* The CPU cannot capture: there hipStreamBeginCapture gives hipErrorNotSupported. */
hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph);
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status);
/* Writes neither `failed` nor `log`. */
hipError_t hipGraphInstantiate(hipGraphExec_t* runnable, hipGraph_t graph, hipGraphNode_t* failed, char* log,
                               size_t log_bytes);
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* runnable, hipGraph_t graph, unsigned long long flags);
hipError_t hipGraphLaunch(hipGraphExec_t runnable, hipStream_t stream);
hipError_t hipGraphExecDestroy(hipGraphExec_t runnable);
hipError_t hipGraphDestroy(hipGraph_t graph);

hipError_t hipEventCreate(hipEvent_t* event);
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream TRIVET_DEFAULT(nullptr));
hipError_t hipEventSynchronize(hipEvent_t event);
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop);
hipError_t hipEventDestroy(hipEvent_t event);

TRIVET_END_C

#ifdef __cplusplus
extern "C++" {
template <class T>
hipError_t hipMalloc(T** memory, size_t bytes) {
    return hipMalloc((void**)memory, bytes);
}
template <class T>
hipError_t hipMallocManaged(T** memory, size_t bytes, unsigned flags = hipMemAttachGlobal) {
    return hipMallocManaged((void**)memory, bytes, flags);
}
template <class T>
hipError_t hipHostMalloc(T** memory, size_t bytes, unsigned flags = hipHostMallocDefault) {
    return hipHostMalloc((void**)memory, bytes, flags);
}
}
#endif
