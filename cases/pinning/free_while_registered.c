/* After a registered block is freed without cudaHostUnregister, the next block copies correctly.
 *
 * If the allocator gives the pages back and gets new ones at the same address, the driver still
 * copies from the old pages that it pinned.
 *
 * kind: hazard
 * needs: device, host-register
 */
#include "case.h"

#define BYTES (64 * MIB)
#define WORDS (BYTES / sizeof(uint32_t))

static uint32_t *filled_block(uint32_t salt)
{
    uint32_t *block = malloc(BYTES);
    CHECK(block != NULL);
    case_fill(block, WORDS, salt);
    return block;
}

void case_run(void)
{
    void *device;
    case_use_device();
    CHECK_CUDA(cudaMalloc(&device, BYTES));
    uint32_t *read_back = filled_block(0);

    uint32_t *first = filled_block(1);
    CHECK_CUDA(cudaHostRegister(first, BYTES, cudaHostRegisterDefault));
    free(first);

    uint32_t *second = filled_block(2);
    CHECK_CUDA(cudaMemcpy(device, second, BYTES, cudaMemcpyHostToDevice));
    CHECK_CUDA(cudaMemcpy(read_back, device, BYTES, cudaMemcpyDeviceToHost));
    /* From the end, because an allocator may write its free list into a freed block's start. */
    for (size_t i = WORDS; i-- > 0;)
        if (read_back[i] != second[i])
            case_corrupt(read_back[i] == case_word(i, 1) ? "the device got the freed block's data"
                                                         : "the device got data of neither block");
    free(second);
    free(read_back);
}
