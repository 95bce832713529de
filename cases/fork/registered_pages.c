/* After a fork, a registered heap block still reaches the device, and the child keeps its
 * neighbours.
 *
 * If the parent's write moved it to a fresh page, the device would read the old one. If the driver
 * kept the pinned pages from the child, the child would lose whatever else lies on them.
 *
 * kind: hazard
 * needs: device, host-register
 */
#include "case.h"

#include <unistd.h>

enum { BLOCKS = 3, WORDS = 300 };

static uint32_t *blocks[BLOCKS];
static int parent_is_done[2];

static void use_neighbours(void)
{
    CHECK_EQUAL(read(parent_is_done[0], &(char){0}, 1), 1);
    for (size_t i = 0; i < WORDS; i++)
        if (blocks[0][i] != case_word(i, 0) || blocks[2][i] != case_word(i, 2))
            case_corrupt("the child's copy of a neighbouring block changed");
    case_exercise_heap();
}

void case_run(void)
{
    case_use_device();
    struct case_kernel kernel = case_load_kernel();
    for (uint32_t i = 0; i < BLOCKS; i++) {
        CHECK((blocks[i] = malloc(WORDS * sizeof(uint32_t))) != NULL);
        case_fill(blocks[i], WORDS, i);
    }
    CHECK_CUDA(cudaHostRegister(blocks[1], WORDS * sizeof(uint32_t), cudaHostRegisterDefault));
    CHECK_EQUAL(pipe(parent_is_done), 0);
    pid_t child = case_fork(use_neighbours);
    case_round_trip(kernel, blocks[1], WORDS, 7);
    CHECK_EQUAL(write(parent_is_done[1], "", 1), 1);
    case_wait(child);
    CHECK_CUDA(cudaHostUnregister(blocks[1]));
}
