#include "parts.h"

#include "text.h"

enum { SHARD_LIMIT = 100000 };

static const char *const shared_fields[] = {"batch", "label", "plan", "shards", NULL};

static char *name_of(const char *label, int64_t shard, int64_t shards)
{
    char *name = format("%s", label);
    if (shards)
        append(&name, ", ", "shard %d/%d", (int)shard, (int)shards);
    return name;
}

char *part_name(const value *part)
{
    return name_of(text_at(part, "label"), integer_at(part, "shard"), integer_at(part, "shards"));
}

char *part_family(const value *part)
{
    HELD value *identity = new_object();
    copy_fields(identity, part, shared_fields);
    return format("%s", one_line(identity));
}

/* By part_family(): its shared fields, and the names of the shards that are `present`. */
static value *families_of(const value *headers)
{
    value *families = new_object();
    EACH (header, headers) {
        const value *part = field(header, "part");
        if (!integer_at(part, "shards"))
            continue;
        OWNED char *key = part_family(part);
        value *family = object_at(families, key);
        copy_fields(family, part, shared_fields);
        OWNED char *name = part_name(part);
        set_flag(object_at(family, "present"), name, true);
    }
    return families;
}

value *parts_missing(const value *headers, const value *labels)
{
    HELD value *reported = new_list();
    EACH (header, headers)
        push_once(reported, text_at(field(header, "part"), "label"));
    HELD value *families = families_of(headers);

    value *missing = new_list();
    EACH (label, labels)
        if (!contains(reported, text_of(label)))
            push_once(missing, text_of(label));
    EACH_FIELD (entry, families) {
        const value *family = VALUE(entry);
        int64_t shards = integer_at(family, "shards");
        for (int64_t shard = 1; shard <= shards && shard <= SHARD_LIMIT; shard++) {
            OWNED char *name = name_of(text_at(family, "label"), shard, shards);
            if (!field(field(family, "present"), name))
                push(missing, new_text(name));
        }
    }
    return missing;
}

value *parts_without_siblings(const value *headers)
{
    HELD value *families = families_of(headers);
    value *runs = new_object();
    EACH (header, headers) {
        const value *part = field(header, "part");
        OWNED char *key = part_family(part);
        const value *present = field(field(families, key), "present");
        if (present && json_object_object_length(present) < integer_at(part, "shards"))
            set_flag(runs, text_at(header, "run"), true);
    }
    return runs;
}
