#include "fault_note.h"

#include "text.h"

#include <sys/shm.h>

/* A file's page would be protected again whenever it is written back, and the store would trap. */
struct shared_note fault_note_new(void)
{
    int id = shmget(IPC_PRIVATE, sizeof(struct fault_note), 0600);
    if (id < 0)
        return (struct shared_note){0};
    struct fault_note *note = shmat(id, NULL, 0);
    /* It goes with its last user, and can be attached until then. */
    shmctl(id, IPC_RMID, NULL);
    if (note == (void *)-1)
        return (struct shared_note){0};
    note->magic = FAULT_NOTE_MAGIC;
    return (struct shared_note){id, note};
}

void fault_note_announce(const struct shared_note *shared)
{
    OWNED char *id = format("%d", shared->id);
    if (shared->note)
        setenv(FAULT_NOTE_VARIABLE, id, 1);
}

struct fault fault_note_take(const struct shared_note *shared)
{
    if (!shared->note)
        return (struct fault){0};
    struct fault fault = shared->note->fault;
    shmdt(shared->note);
    return fault;
}
