/* A plugin as nvcc makes them: it registers a kernel image when it is loaded, and unregisters it
 * when it is unloaded. */
__global__ static void scramble(unsigned *words, unsigned count)
{
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        words[index] = words[index] * 3 + 1;
}

extern "C" int plugin_count_devices(int *count)
{
    return cudaGetDeviceCount(count);
}

extern "C" int plugin_scramble(int device, unsigned *words, unsigned count)
{
    cudaError_t error = cudaSetDevice(device);
    if (error)
        return error;
    scramble<<<(count + 255) / 256, 256>>>(words, count);
    error = cudaGetLastError();
    return error ? error : cudaDeviceSynchronize();
}
