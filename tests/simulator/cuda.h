// The part of the CUDA driver that trivet looks up.
#pragma once

enum CUresult { CUDA_SUCCESS = 0 };
using CUdevice = int;
using CUcontext = struct CUctx_st*;

CUresult cuDeviceGet(CUdevice* device, int ordinal);
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device);
CUresult cuCtxPushCurrent(CUcontext context);
CUresult cuCtxPopCurrent(CUcontext* context);
