#include "case.h"

enum { BLOCKS = 4096 };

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
