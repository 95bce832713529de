/* The driver API, and the toolkit's other libraries. */
#include "case.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

void *case_driver_symbol(const char *name)
{
    return case_symbol(case_open("libcuda.so.1", RTLD_NOW), name);
}

void *case_open_part(const char *stem)
{
    char name[64];
    bool has_minor = CUDART_VERSION < 12000 && strcmp(stem, "libnvrtc") == 0;
    snprintf(name, sizeof name, "%s.so.%d%s", stem, CUDART_VERSION / 1000, has_minor ? ".2" : "");
    return case_open_or_skip(name, RTLD_NOW);
}

static CUmemAllocationProp on_own_device(void)
{
    return (CUmemAllocationProp){
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = case_device()}};
}

size_t case_granule(void)
{
    size_t bytes = 0;
    CUmemAllocationProp properties = on_own_device();
    CHECK_DRIVER(cuMemGetAllocationGranularity, &bytes, &properties,
                 CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    return bytes;
}

void case_map_device_memory(CUdeviceptr address, size_t bytes)
{
    CUmemAllocationProp properties = on_own_device();
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CHECK_DRIVER(cuMemCreate, &memory, bytes, &properties, 0);
    CHECK_DRIVER(cuMemMap, address, bytes, 0, memory, 0);
    CHECK_DRIVER(cuMemSetAccess, address, bytes, &access, 1);
    CHECK_DRIVER(cuMemRelease, memory); /* the mapping keeps it */
}
