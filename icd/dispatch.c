/* The table through which the loader calls Weft, and the lookup of extension functions. */
#include "icd/platform.h"

#include <CL/cl_icd.h>
#include <string.h>

/* ---- Extensions that Weft lacks ---- */

/* Every entry of the table must be callable. These refuse the call; the number in a name is the position of
 * errcode_ret among the parameters, and no other parameter is read. */

#define IGNORED __attribute__((unused)) uintptr_t

static cl_int refuse_call(void)
{
    report_entry_point = "an extension function";
    return refuse(NULL, CL_INVALID_OPERATION, "Weft lacks the extension");
}

static void *refuse_creation_3(IGNORED a, IGNORED b, cl_int *status)
{
    set_status(status, refuse_call());
    return NULL;
}

static void *refuse_creation_4(IGNORED a, IGNORED b, IGNORED c, cl_int *status)
{
    return refuse_creation_3(0, 0, status);
}

static void *refuse_creation_5(IGNORED a, IGNORED b, IGNORED c, IGNORED d, cl_int *status)
{
    return refuse_creation_3(0, 0, status);
}

static void *refuse_creation_6(IGNORED a, IGNORED b, IGNORED c, IGNORED d, IGNORED e, cl_int *status)
{
    return refuse_creation_3(0, 0, status);
}

/* ---- Extension functions ---- */

#define FUNCTION(name) {#name, (void *)(name)}

static const struct {
    const char *name;
    void *address;
} extension_functions[] = {
    FUNCTION(clIcdGetPlatformIDsKHR),
    FUNCTION(clGetPlatformInfo), /* Some loaders look it up here. */
    {"clCreateCommandQueueWithPropertiesKHR", (void *)clCreateCommandQueueWithProperties},
    {"clCreateProgramWithILKHR", (void *)clCreateProgramWithIL},
    {"clGetKernelSubGroupInfoKHR", (void *)clGetKernelSubGroupInfo},
    {"clGetKernelSuggestedLocalWorkSizeKHR", (void *)clGetKernelSuggestedLocalWorkSize},
    FUNCTION(clCreateCommandBufferKHR),
    FUNCTION(clFinalizeCommandBufferKHR),
    FUNCTION(clRetainCommandBufferKHR),
    FUNCTION(clReleaseCommandBufferKHR),
    FUNCTION(clEnqueueCommandBufferKHR),
    FUNCTION(clCommandBarrierWithWaitListKHR),
    FUNCTION(clCommandCopyBufferKHR),
    FUNCTION(clCommandCopyBufferRectKHR),
    FUNCTION(clCommandCopyBufferToImageKHR),
    FUNCTION(clCommandCopyImageKHR),
    FUNCTION(clCommandCopyImageToBufferKHR),
    FUNCTION(clCommandFillBufferKHR),
    FUNCTION(clCommandFillImageKHR),
    FUNCTION(clCommandNDRangeKernelKHR),
    FUNCTION(clGetCommandBufferInfoKHR),
    FUNCTION(clCommandSVMMemcpyKHR),
    FUNCTION(clCommandSVMMemFillKHR),
    FUNCTION(clUpdateMutableCommandsKHR),
    FUNCTION(clGetMutableCommandInfoKHR),
    FUNCTION(clHostMemAllocINTEL),
    FUNCTION(clDeviceMemAllocINTEL),
    FUNCTION(clSharedMemAllocINTEL),
    FUNCTION(clMemFreeINTEL),
    FUNCTION(clMemBlockingFreeINTEL),
    FUNCTION(clGetMemAllocInfoINTEL),
    FUNCTION(clSetKernelArgMemPointerINTEL),
    FUNCTION(clEnqueueMemFillINTEL),
    FUNCTION(clEnqueueMemcpyINTEL),
    FUNCTION(clEnqueueMemAdviseINTEL),
    FUNCTION(clEnqueueMigrateMemINTEL),
    FUNCTION(clEnqueueMemsetINTEL),
    FUNCTION(clSetKernelArgDevicePointerEXT),
    FUNCTION(clExplainKernelWEFT),
    FUNCTION(clExplainSavedVariantWEFT),
};

void *clGetExtensionFunctionAddress(const char *func_name)
{
    for (size_t i = 0; func_name && i < COUNT_OF(extension_functions); i++)
        if (!strcmp(extension_functions[i].name, func_name))
            return extension_functions[i].address;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name)
{
    return object_is(platform, OBJECT_PLATFORM) ? clGetExtensionFunctionAddress(func_name) : NULL;
}

/* ---- The table ---- */

static const cl_icd_dispatch entries_3_0 = {
    .clGetPlatformIDs = clIcdGetPlatformIDsKHR,
    .clGetPlatformInfo = clGetPlatformInfo,
    .clGetDeviceIDs = clGetDeviceIDs,
    .clGetDeviceInfo = clGetDeviceInfo,
    .clCreateContext = clCreateContext,
    .clCreateContextFromType = clCreateContextFromType,
    .clRetainContext = clRetainContext,
    .clReleaseContext = clReleaseContext,
    .clGetContextInfo = clGetContextInfo,
    .clCreateCommandQueue = clCreateCommandQueue,
    .clRetainCommandQueue = clRetainCommandQueue,
    .clReleaseCommandQueue = clReleaseCommandQueue,
    .clGetCommandQueueInfo = clGetCommandQueueInfo,
    .clSetCommandQueueProperty = clSetCommandQueueProperty,
    .clCreateBuffer = clCreateBuffer,
    .clCreateImage2D = clCreateImage2D,
    .clCreateImage3D = clCreateImage3D,
    .clRetainMemObject = clRetainMemObject,
    .clReleaseMemObject = clReleaseMemObject,
    .clGetSupportedImageFormats = clGetSupportedImageFormats,
    .clGetMemObjectInfo = clGetMemObjectInfo,
    .clGetImageInfo = clGetImageInfo,
    .clCreateSampler = clCreateSampler,
    .clRetainSampler = clRetainSampler,
    .clReleaseSampler = clReleaseSampler,
    .clGetSamplerInfo = clGetSamplerInfo,
    .clCreateProgramWithSource = clCreateProgramWithSource,
    .clCreateProgramWithBinary = clCreateProgramWithBinary,
    .clRetainProgram = clRetainProgram,
    .clReleaseProgram = clReleaseProgram,
    .clBuildProgram = clBuildProgram,
    .clUnloadCompiler = clUnloadCompiler,
    .clGetProgramInfo = clGetProgramInfo,
    .clGetProgramBuildInfo = clGetProgramBuildInfo,
    .clCreateKernel = clCreateKernel,
    .clCreateKernelsInProgram = clCreateKernelsInProgram,
    .clRetainKernel = clRetainKernel,
    .clReleaseKernel = clReleaseKernel,
    .clSetKernelArg = clSetKernelArg,
    .clGetKernelInfo = clGetKernelInfo,
    .clGetKernelWorkGroupInfo = clGetKernelWorkGroupInfo,
    .clWaitForEvents = clWaitForEvents,
    .clGetEventInfo = clGetEventInfo,
    .clRetainEvent = clRetainEvent,
    .clReleaseEvent = clReleaseEvent,
    .clGetEventProfilingInfo = clGetEventProfilingInfo,
    .clFlush = clFlush,
    .clFinish = clFinish,
    .clEnqueueReadBuffer = clEnqueueReadBuffer,
    .clEnqueueWriteBuffer = clEnqueueWriteBuffer,
    .clEnqueueCopyBuffer = clEnqueueCopyBuffer,
    .clEnqueueReadImage = clEnqueueReadImage,
    .clEnqueueWriteImage = clEnqueueWriteImage,
    .clEnqueueCopyImage = clEnqueueCopyImage,
    .clEnqueueCopyImageToBuffer = clEnqueueCopyImageToBuffer,
    .clEnqueueCopyBufferToImage = clEnqueueCopyBufferToImage,
    .clEnqueueMapBuffer = clEnqueueMapBuffer,
    .clEnqueueMapImage = clEnqueueMapImage,
    .clEnqueueUnmapMemObject = clEnqueueUnmapMemObject,
    .clEnqueueNDRangeKernel = clEnqueueNDRangeKernel,
    .clEnqueueTask = clEnqueueTask,
    .clEnqueueNativeKernel = clEnqueueNativeKernel,
    .clEnqueueMarker = clEnqueueMarker,
    .clEnqueueWaitForEvents = clEnqueueWaitForEvents,
    .clEnqueueBarrier = clEnqueueBarrier,
    .clGetExtensionFunctionAddress = clGetExtensionFunctionAddress,
    .clCreateFromGLBuffer = (void *)refuse_creation_4,
    .clCreateFromGLTexture2D = (void *)refuse_creation_6,
    .clCreateFromGLTexture3D = (void *)refuse_creation_6,
    .clCreateFromGLRenderbuffer = (void *)refuse_creation_4,
    .clGetGLObjectInfo = (void *)refuse_call,
    .clGetGLTextureInfo = (void *)refuse_call,
    .clEnqueueAcquireGLObjects = (void *)refuse_call,
    .clEnqueueReleaseGLObjects = (void *)refuse_call,
    .clGetGLContextInfoKHR = (void *)refuse_call,
    .clGetDeviceIDsFromD3D10KHR = (void *)refuse_call,
    .clCreateFromD3D10BufferKHR = (void *)refuse_creation_4,
    .clCreateFromD3D10Texture2DKHR = (void *)refuse_creation_5,
    .clCreateFromD3D10Texture3DKHR = (void *)refuse_creation_5,
    .clEnqueueAcquireD3D10ObjectsKHR = (void *)refuse_call,
    .clEnqueueReleaseD3D10ObjectsKHR = (void *)refuse_call,
    .clSetEventCallback = clSetEventCallback,
    .clCreateSubBuffer = clCreateSubBuffer,
    .clSetMemObjectDestructorCallback = clSetMemObjectDestructorCallback,
    .clCreateUserEvent = clCreateUserEvent,
    .clSetUserEventStatus = clSetUserEventStatus,
    .clEnqueueReadBufferRect = clEnqueueReadBufferRect,
    .clEnqueueWriteBufferRect = clEnqueueWriteBufferRect,
    .clEnqueueCopyBufferRect = clEnqueueCopyBufferRect,
    .clCreateSubDevicesEXT = (void *)refuse_call,
    .clRetainDeviceEXT = clRetainDevice,
    .clReleaseDeviceEXT = clReleaseDevice,
    .clCreateEventFromGLsyncKHR = (void *)refuse_creation_3,
    .clCreateSubDevices = clCreateSubDevices,
    .clRetainDevice = clRetainDevice,
    .clReleaseDevice = clReleaseDevice,
    .clCreateImage = clCreateImage,
    .clCreateProgramWithBuiltInKernels = clCreateProgramWithBuiltInKernels,
    .clCompileProgram = clCompileProgram,
    .clLinkProgram = clLinkProgram,
    .clUnloadPlatformCompiler = clUnloadPlatformCompiler,
    .clGetKernelArgInfo = clGetKernelArgInfo,
    .clEnqueueFillBuffer = clEnqueueFillBuffer,
    .clEnqueueFillImage = clEnqueueFillImage,
    .clEnqueueMigrateMemObjects = clEnqueueMigrateMemObjects,
    .clEnqueueMarkerWithWaitList = clEnqueueMarkerWithWaitList,
    .clEnqueueBarrierWithWaitList = clEnqueueBarrierWithWaitList,
    .clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddressForPlatform,
    .clCreateFromGLTexture = (void *)refuse_creation_6,
    .clGetDeviceIDsFromD3D11KHR = (void *)refuse_call,
    .clCreateFromD3D11BufferKHR = (void *)refuse_creation_4,
    .clCreateFromD3D11Texture2DKHR = (void *)refuse_creation_5,
    .clCreateFromD3D11Texture3DKHR = (void *)refuse_creation_5,
    .clCreateFromDX9MediaSurfaceKHR = (void *)refuse_creation_6,
    .clEnqueueAcquireD3D11ObjectsKHR = (void *)refuse_call,
    .clEnqueueReleaseD3D11ObjectsKHR = (void *)refuse_call,
    .clGetDeviceIDsFromDX9MediaAdapterKHR = (void *)refuse_call,
    .clEnqueueAcquireDX9MediaSurfacesKHR = (void *)refuse_call,
    .clEnqueueReleaseDX9MediaSurfacesKHR = (void *)refuse_call,
    .clCreateFromEGLImageKHR = (void *)refuse_creation_6,
    .clEnqueueAcquireEGLObjectsKHR = (void *)refuse_call,
    .clEnqueueReleaseEGLObjectsKHR = (void *)refuse_call,
    .clCreateEventFromEGLSyncKHR = (void *)refuse_creation_4,
    .clCreateCommandQueueWithProperties = clCreateCommandQueueWithProperties,
    .clCreatePipe = clCreatePipe,
    .clGetPipeInfo = clGetPipeInfo,
    .clSVMAlloc = clSVMAlloc,
    .clSVMFree = clSVMFree,
    .clEnqueueSVMFree = clEnqueueSVMFree,
    .clEnqueueSVMMemcpy = clEnqueueSVMMemcpy,
    .clEnqueueSVMMemFill = clEnqueueSVMMemFill,
    .clEnqueueSVMMap = clEnqueueSVMMap,
    .clEnqueueSVMUnmap = clEnqueueSVMUnmap,
    .clCreateSamplerWithProperties = clCreateSamplerWithProperties,
    .clSetKernelArgSVMPointer = clSetKernelArgSVMPointer,
    .clSetKernelExecInfo = clSetKernelExecInfo,
    .clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
    .clCloneKernel = clCloneKernel,
    .clCreateProgramWithIL = clCreateProgramWithIL,
    .clEnqueueSVMMigrateMem = clEnqueueSVMMigrateMem,
    .clGetDeviceAndHostTimer = clGetDeviceAndHostTimer,
    .clGetHostTimer = clGetHostTimer,
    .clGetKernelSubGroupInfo = clGetKernelSubGroupInfo,
    .clSetDefaultDeviceCommandQueue = clSetDefaultDeviceCommandQueue,
    .clSetProgramReleaseCallback = clSetProgramReleaseCallback,
    .clSetProgramSpecializationConstant = clSetProgramSpecializationConstant,
    .clCreateBufferWithProperties = clCreateBufferWithProperties,
    .clCreateImageWithProperties = clCreateImageWithProperties,
    .clSetContextDestructorCallback = clSetContextDestructorCallback,
};

/* The system's headers may end the table before the entry of OpenCL 3.1. */
enum { ENTRY_COUNT_3_0 = offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void *) + 1 };

static void fill_table(void)
{
    static void *table[ENTRY_COUNT_3_0 + 1];
    memcpy(table, &entries_3_0, ENTRY_COUNT_3_0 * sizeof *table);
    table[ENTRY_COUNT_3_0] = (void *)clGetKernelSuggestedLocalWorkSize;
    object_dispatch = table;
}

cl_platform_id dispatch_platform(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return platform_get();
}
