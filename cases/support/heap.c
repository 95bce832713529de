#include "case.h"

#include <string.h>

enum { BLOCKS = 4096, GUARD_BYTES = 4096, GUARD = 0xa7 };

static size_t words_in_block(size_t block)
{
    /* Mostly the small size classes, whose free lists are the easiest to damage. */
    return 1 + (block % 64 ? block % 257 : block * 8);
}

void case_exercise_heap(void)
{
    static uint32_t *blocks[BLOCKS];
    for (size_t block = 0; block < BLOCKS; block++) {
        blocks[block] = malloc(words_in_block(block) * sizeof(uint32_t));
        CHECK(blocks[block] != NULL);
        case_fill(blocks[block], words_in_block(block), (uint32_t)block);
    }
    for (size_t block = 0; block < BLOCKS; block++) {
        for (size_t i = 0; i < words_in_block(block); i++)
            if (blocks[block][i] != case_word(i, (uint32_t)block))
                case_corrupt("a heap block changed while the case owned it");
        free(blocks[block]);
    }
}

void case_dirty_heap(int byte)
{
    static void *blocks[BLOCKS];
    for (size_t block = 0; block < BLOCKS; block++) {
        blocks[block] = malloc(words_in_block(block) * sizeof(uint32_t));
        CHECK(blocks[block] != NULL);
        memset(blocks[block], byte, words_in_block(block) * sizeof(uint32_t));
    }
    for (size_t block = 0; block < BLOCKS; block++)
        free(blocks[block]);
}

void case_expect_within(size_t size, void (*fill)(void *buffer))
{
    unsigned char *guarded = malloc(size + GUARD_BYTES);
    unsigned char *exact = malloc(size);
    CHECK(guarded && exact);
    memset(guarded, GUARD, size + GUARD_BYTES);
    fill(guarded);
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (guarded[size + i] != GUARD)
            case_corrupt("a call wrote beyond its caller's buffer");
    fill(exact);
    free(exact);
    free(guarded);
}
