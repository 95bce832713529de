/* A plugin with thread-local storage. */
int count_calls(void);

int count_calls(void)
{
    static _Thread_local int calls;
    return ++calls;
}
