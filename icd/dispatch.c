/* How the loader calls Weft: through Weft's table (cl_khr_icd 1.0), or through a table of its own that it
 * fills by name (cl_khr_icd 2.0). Extension functions are looked up here too. */
#include "icd/loader_workaround.h"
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

static void *refuse_creation_4(IGNORED a, IGNORED b, IGNORED c, cl_int *status)
{
    set_status(status, refuse_call());
    return NULL;
}

static void *refuse_creation_5(IGNORED a, IGNORED b, IGNORED c, IGNORED d, cl_int *status)
{
    return refuse_creation_4(0, 0, 0, status);
}

static void *refuse_creation_6(IGNORED a, IGNORED b, IGNORED c, IGNORED d, IGNORED e, cl_int *status)
{
    return refuse_creation_4(0, 0, 0, status);
}

/* ---- Extension functions ---- */

#define FUNCTION(name) {#name, (void *)(name)}

static const struct {
    const char *name;
    void *address;
} extension_functions[] = {
    FUNCTION(clIcdGetPlatformIDsKHR),
    FUNCTION(clIcdGetFunctionAddressForPlatformKHR),
    FUNCTION(clIcdSetPlatformDispatchDataKHR),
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
    FUNCTION(clCreateSemaphoreWithPropertiesKHR),
    FUNCTION(clEnqueueWaitSemaphoresKHR),
    FUNCTION(clEnqueueSignalSemaphoresKHR),
    FUNCTION(clGetSemaphoreInfoKHR),
    FUNCTION(clGetSemaphoreHandleForTypeKHR),
    FUNCTION(clRetainSemaphoreKHR),
    FUNCTION(clReleaseSemaphoreKHR),
    FUNCTION(clEnqueueAcquireExternalMemObjectsKHR),
    FUNCTION(clEnqueueReleaseExternalMemObjectsKHR),
    FUNCTION(clGetImageRequirementsInfoEXT),
    FUNCTION(clCreateFromGLBuffer),
    FUNCTION(clCreateFromGLTexture),
    FUNCTION(clCreateFromGLTexture2D),
    FUNCTION(clCreateFromGLTexture3D),
    FUNCTION(clCreateFromGLRenderbuffer),
    FUNCTION(clGetGLObjectInfo),
    FUNCTION(clGetGLTextureInfo),
    FUNCTION(clEnqueueAcquireGLObjects),
    FUNCTION(clEnqueueReleaseGLObjects),
    FUNCTION(clGetGLContextInfoKHR),
    FUNCTION(clCreateEventFromGLsyncKHR),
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

#define SLOT(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))
#define ENTRY_AS(name, function) [SLOT(name)] = {#name, (void *)(function)}
#define ENTRY(name) ENTRY_AS(name, name)

static const struct {
    const char *name;
    void *address;
} entries[] = {
    ENTRY_AS(clGetPlatformIDs, clIcdGetPlatformIDsKHR),
    ENTRY(clGetPlatformInfo),
    ENTRY(clGetDeviceIDs),
    ENTRY(clGetDeviceInfo),
    ENTRY(clCreateContext),
    ENTRY(clCreateContextFromType),
    ENTRY(clRetainContext),
    ENTRY(clReleaseContext),
    ENTRY(clGetContextInfo),
    ENTRY(clCreateCommandQueue),
    ENTRY(clRetainCommandQueue),
    ENTRY(clReleaseCommandQueue),
    ENTRY(clGetCommandQueueInfo),
    ENTRY(clSetCommandQueueProperty),
    ENTRY(clCreateBuffer),
    ENTRY(clCreateImage2D),
    ENTRY(clCreateImage3D),
    ENTRY(clRetainMemObject),
    ENTRY(clReleaseMemObject),
    ENTRY(clGetSupportedImageFormats),
    ENTRY(clGetMemObjectInfo),
    ENTRY(clGetImageInfo),
    ENTRY(clCreateSampler),
    ENTRY(clRetainSampler),
    ENTRY(clReleaseSampler),
    ENTRY(clGetSamplerInfo),
    ENTRY(clCreateProgramWithSource),
    ENTRY(clCreateProgramWithBinary),
    ENTRY(clRetainProgram),
    ENTRY(clReleaseProgram),
    ENTRY(clBuildProgram),
    ENTRY(clUnloadCompiler),
    ENTRY(clGetProgramInfo),
    ENTRY(clGetProgramBuildInfo),
    ENTRY(clCreateKernel),
    ENTRY(clCreateKernelsInProgram),
    ENTRY(clRetainKernel),
    ENTRY(clReleaseKernel),
    ENTRY(clSetKernelArg),
    ENTRY(clGetKernelInfo),
    ENTRY(clGetKernelWorkGroupInfo),
    ENTRY(clWaitForEvents),
    ENTRY(clGetEventInfo),
    ENTRY(clRetainEvent),
    ENTRY(clReleaseEvent),
    ENTRY(clGetEventProfilingInfo),
    ENTRY(clFlush),
    ENTRY(clFinish),
    ENTRY(clEnqueueReadBuffer),
    ENTRY(clEnqueueWriteBuffer),
    ENTRY(clEnqueueCopyBuffer),
    ENTRY(clEnqueueReadImage),
    ENTRY(clEnqueueWriteImage),
    ENTRY(clEnqueueCopyImage),
    ENTRY(clEnqueueCopyImageToBuffer),
    ENTRY(clEnqueueCopyBufferToImage),
    ENTRY(clEnqueueMapBuffer),
    ENTRY(clEnqueueMapImage),
    ENTRY(clEnqueueUnmapMemObject),
    ENTRY(clEnqueueNDRangeKernel),
    ENTRY(clEnqueueTask),
    ENTRY(clEnqueueNativeKernel),
    ENTRY(clEnqueueMarker),
    ENTRY(clEnqueueWaitForEvents),
    ENTRY(clEnqueueBarrier),
    ENTRY(clGetExtensionFunctionAddress),
    ENTRY(clCreateFromGLBuffer),
    ENTRY(clCreateFromGLTexture2D),
    ENTRY(clCreateFromGLTexture3D),
    ENTRY(clCreateFromGLRenderbuffer),
    ENTRY(clGetGLObjectInfo),
    ENTRY(clGetGLTextureInfo),
    ENTRY(clEnqueueAcquireGLObjects),
    ENTRY(clEnqueueReleaseGLObjects),
    ENTRY(clGetGLContextInfoKHR),
    ENTRY_AS(clGetDeviceIDsFromD3D10KHR, refuse_call),
    ENTRY_AS(clCreateFromD3D10BufferKHR, refuse_creation_4),
    ENTRY_AS(clCreateFromD3D10Texture2DKHR, refuse_creation_5),
    ENTRY_AS(clCreateFromD3D10Texture3DKHR, refuse_creation_5),
    ENTRY_AS(clEnqueueAcquireD3D10ObjectsKHR, refuse_call),
    ENTRY_AS(clEnqueueReleaseD3D10ObjectsKHR, refuse_call),
    ENTRY(clSetEventCallback),
    ENTRY(clCreateSubBuffer),
    ENTRY(clSetMemObjectDestructorCallback),
    ENTRY(clCreateUserEvent),
    ENTRY(clSetUserEventStatus),
    ENTRY(clEnqueueReadBufferRect),
    ENTRY(clEnqueueWriteBufferRect),
    ENTRY(clEnqueueCopyBufferRect),
    ENTRY_AS(clCreateSubDevicesEXT, refuse_call),
    ENTRY_AS(clRetainDeviceEXT, clRetainDevice),
    ENTRY_AS(clReleaseDeviceEXT, clReleaseDevice),
    ENTRY(clCreateEventFromGLsyncKHR),
    ENTRY(clCreateSubDevices),
    ENTRY(clRetainDevice),
    ENTRY(clReleaseDevice),
    ENTRY(clCreateImage),
    ENTRY(clCreateProgramWithBuiltInKernels),
    ENTRY(clCompileProgram),
    ENTRY(clLinkProgram),
    ENTRY(clUnloadPlatformCompiler),
    ENTRY(clGetKernelArgInfo),
    ENTRY(clEnqueueFillBuffer),
    ENTRY(clEnqueueFillImage),
    ENTRY(clEnqueueMigrateMemObjects),
    ENTRY(clEnqueueMarkerWithWaitList),
    ENTRY(clEnqueueBarrierWithWaitList),
    ENTRY(clGetExtensionFunctionAddressForPlatform),
    ENTRY(clCreateFromGLTexture),
    ENTRY_AS(clGetDeviceIDsFromD3D11KHR, refuse_call),
    ENTRY_AS(clCreateFromD3D11BufferKHR, refuse_creation_4),
    ENTRY_AS(clCreateFromD3D11Texture2DKHR, refuse_creation_5),
    ENTRY_AS(clCreateFromD3D11Texture3DKHR, refuse_creation_5),
    ENTRY_AS(clCreateFromDX9MediaSurfaceKHR, refuse_creation_6),
    ENTRY_AS(clEnqueueAcquireD3D11ObjectsKHR, refuse_call),
    ENTRY_AS(clEnqueueReleaseD3D11ObjectsKHR, refuse_call),
    ENTRY_AS(clGetDeviceIDsFromDX9MediaAdapterKHR, refuse_call),
    ENTRY_AS(clEnqueueAcquireDX9MediaSurfacesKHR, refuse_call),
    ENTRY_AS(clEnqueueReleaseDX9MediaSurfacesKHR, refuse_call),
    ENTRY_AS(clCreateFromEGLImageKHR, refuse_creation_6),
    ENTRY_AS(clEnqueueAcquireEGLObjectsKHR, refuse_call),
    ENTRY_AS(clEnqueueReleaseEGLObjectsKHR, refuse_call),
    ENTRY_AS(clCreateEventFromEGLSyncKHR, refuse_creation_4),
    ENTRY(clCreateCommandQueueWithProperties),
    ENTRY(clCreatePipe),
    ENTRY(clGetPipeInfo),
    ENTRY(clSVMAlloc),
    ENTRY(clSVMFree),
    ENTRY(clEnqueueSVMFree),
    ENTRY(clEnqueueSVMMemcpy),
    ENTRY(clEnqueueSVMMemFill),
    ENTRY(clEnqueueSVMMap),
    ENTRY(clEnqueueSVMUnmap),
    ENTRY(clCreateSamplerWithProperties),
    ENTRY(clSetKernelArgSVMPointer),
    ENTRY(clSetKernelExecInfo),
    ENTRY_AS(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo),
    ENTRY(clCloneKernel),
    ENTRY(clCreateProgramWithIL),
    ENTRY(clEnqueueSVMMigrateMem),
    ENTRY(clGetDeviceAndHostTimer),
    ENTRY(clGetHostTimer),
    ENTRY(clGetKernelSubGroupInfo),
    ENTRY(clSetDefaultDeviceCommandQueue),
    ENTRY(clSetProgramReleaseCallback),
    ENTRY(clSetProgramSpecializationConstant),
    ENTRY(clCreateBufferWithProperties),
    ENTRY(clCreateImageWithProperties),
    ENTRY(clSetContextDestructorCallback),
    /* The system's headers may end the table before the entry of OpenCL 3.1. */
    FUNCTION(clGetKernelSuggestedLocalWorkSize),
};

static void *_Atomic table[COUNT_OF(entries)];

/* The tags ask a loader of version 2.0 to call through its own table. Older loaders never read these two
 * entries. */
static void fill_table(void)
{
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        table[i] = entries[i].address;
    table[SLOT(clGetPlatformIDs)] = table[SLOT(clUnloadCompiler)] = (void *)CL_ICD2_TAG_KHR;
    object_dispatch = table;
}

/* Loaders look for the tags in every call, so from now on all of them call through Weft's table. */
static void remove_tags(void)
{
    table[SLOT(clGetPlatformIDs)] = entries[SLOT(clGetPlatformIDs)].address;
    table[SLOT(clUnloadCompiler)] = entries[SLOT(clUnloadCompiler)].address;
}

/* An object has room for the data of one loader, but a process may hold several: many Python packages bring
 * their own. Each loader asks for the platform once. */
cl_platform_id dispatch_platform(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_bool has_loader;

    pthread_once(&once, fill_table);
    if (atomic_exchange(&has_loader, true))
        remove_tags();
    return platform_get();
}

void *clIcdGetFunctionAddressForPlatformKHR(cl_platform_id platform, const char *func_name)
{
    if (!object_is(platform, OBJECT_PLATFORM) || !func_name)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (!strcmp(entries[i].name, func_name))
            return entries[i].address;
    return clGetExtensionFunctionAddress(func_name);
}

/* A loader calls this before it asks for devices, so the platform is the only object yet. */
cl_int clIcdSetPlatformDispatchDataKHR(cl_platform_id platform, void *dispatch_data)
{
    API_ENTRY();
    if (!object_is(platform, OBJECT_PLATFORM))
        return refuse(NULL, CL_INVALID_PLATFORM, "platform is not Weft's platform");

    object_dispatch_data = platform->object.dispatch_data = dispatch_data;
    if (loader_moves_dispatch_data(__builtin_return_address(0)))
        remove_tags();
    return CL_SUCCESS;
}
