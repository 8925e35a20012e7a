// The board's tree of files, and the `os` module.
//
// Semihosting cannot make or list folders. So the tree is a table of paths, kept in the host
// file "index", and a file's bytes are in the host file that is named after its row.

#include <stdio.h>
#include <string.h>

#include "board.h"
#include "py/builtin.h"
#include "py/mperrno.h"

#define ROWS 256
#define FOLDER 0x4000
#define PLAIN_FILE 0x8000

typedef struct {
    uint16_t kind; // Zero in a free row.
    char path[126]; // "/lib/x.mpy"; the root's is empty.
} node_t;

static node_t nodes[ROWS] = {{FOLDER, ""}};
static int index_file;

static void save_index(void) {
    HOST(HOST_SEEK, index_file, 0);
    if (host_write(index_file, nodes, sizeof nodes) != sizeof nodes) {
        mp_raise_OSError(MP_ENOSPC);
    }
}

void store_mount(void) {
    index_file = host_open("index", MODE_UPDATE);
    if (index_file < 0) {
        index_file = host_open("index", MODE_CREATE);
    }
    host_read(index_file, nodes, sizeof nodes);
}

// The working folder is always the root.
static node_t named(const char *path, int kind) {
    node_t node = {kind, ""};
    size_t end = 0;
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length == 0 || (length == 1 && *path == '.')) {
            continue;
        }
        if (end + 1 + length >= sizeof node.path) {
            mp_raise_OSError(MP_EINVAL);
        }
        node.path[end++] = '/';
        memcpy(node.path + end, path, length);
        end += length;
    }
    return node;
}

static node_t *find(const char *path) {
    node_t wanted = named(path, 0);
    for (node_t *node = nodes; node < nodes + ROWS; node++) {
        if (node->kind && strcmp(node->path, wanted.path) == 0) {
            return node;
        }
    }
    return NULL;
}

static node_t *require(const char *path, int kinds) {
    node_t *node = find(path);
    if (!node) {
        mp_raise_OSError(MP_ENOENT);
    }
    if (!(node->kind & kinds)) {
        mp_raise_OSError(node->kind == FOLDER ? MP_EISDIR : MP_ENOTDIR);
    }
    return node;
}

static void require_parent(node_t child) {
    *strrchr(child.path, '/') = '\0';
    require(child.path, FOLDER);
}

static void create(const char *path, int kind) {
    node_t fresh = named(path, kind);
    require_parent(fresh);
    for (node_t *node = nodes; node < nodes + ROWS; node++) {
        if (!node->kind) {
            *node = fresh;
            return;
        }
    }
    mp_raise_OSError(MP_ENOSPC);
}

static int open_contents(const node_t *node, int mode) {
    char name[12];
    snprintf(name, sizeof name, "%d", (int)(node - nodes));
    int handle = host_open(name, mode);
    if (handle < 0) {
        mp_raise_OSError(MP_EIO);
    }
    if (mode == MODE_APPEND) { // QEMU 7.2 opens it at the start.
        HOST(HOST_SEEK, handle, HOST(HOST_LENGTH, handle));
    }
    return handle;
}

int store_open(const char *path, int mode) {
    if (mode == MODE_READ || mode == MODE_UPDATE || find(path)) {
        return open_contents(require(path, PLAIN_FILE), mode);
    }
    create(path, PLAIN_FILE);
    int handle = open_contents(find(path), MODE_WRITE); // Empties what the row last held.
    save_index();
    return handle;
}

mp_import_stat_t mp_import_stat(const char *path) {
    node_t *node = find(path);
    if (!node) {
        return MP_IMPORT_STAT_NO_EXIST;
    }
    return node->kind == FOLDER ? MP_IMPORT_STAT_DIR : MP_IMPORT_STAT_FILE;
}

static mp_obj_t size_of(const node_t *node) {
    int size = 0;
    if (node->kind == PLAIN_FILE) {
        int handle = open_contents(node, MODE_READ);
        size = HOST(HOST_LENGTH, handle);
        HOST(HOST_CLOSE, handle);
    }
    return MP_OBJ_NEW_SMALL_INT(size);
}

static mp_obj_t os_stat(mp_obj_t path) {
    node_t *node = require(mp_obj_str_get_str(path), FOLDER | PLAIN_FILE);
    mp_obj_t zero = MP_OBJ_NEW_SMALL_INT(0), kind = MP_OBJ_NEW_SMALL_INT(node->kind);
    mp_obj_t fields[] = {kind, zero, zero, zero, zero, zero, size_of(node), zero, zero, zero};
    return mp_obj_new_tuple(MP_ARRAY_SIZE(fields), fields);
}
static MP_DEFINE_CONST_FUN_OBJ_1(os_stat_obj, os_stat);

static mp_obj_t children(size_t count, const mp_obj_t *arguments, bool with_details) {
    const char *folder = require(count ? mp_obj_str_get_str(arguments[0]) : "", FOLDER)->path;
    size_t length = strlen(folder);
    mp_obj_t found = mp_obj_new_list(0, NULL);
    for (node_t *node = nodes; node < nodes + ROWS; node++) {
        const char *slash = node->path + length;
        bool is_child = strrchr(node->path, '/') == slash && !memcmp(node->path, folder, length);
        if (node->kind && is_child) {
            mp_obj_t name = mp_obj_new_str(slash + 1, strlen(slash + 1));
            mp_obj_t kind = MP_OBJ_NEW_SMALL_INT(node->kind);
            mp_obj_t details[] = {name, kind, MP_OBJ_NEW_SMALL_INT(0), size_of(node)};
            mp_obj_list_append(found, with_details ? mp_obj_new_tuple(4, details) : name);
        }
    }
    return found;
}

static mp_obj_t os_listdir(size_t count, const mp_obj_t *arguments) {
    return children(count, arguments, false);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(os_listdir_obj, 0, 1, os_listdir);

static mp_obj_t os_ilistdir(size_t count, const mp_obj_t *arguments) {
    return mp_getiter(children(count, arguments, true), NULL);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(os_ilistdir_obj, 0, 1, os_ilistdir);

static mp_obj_t os_mkdir(mp_obj_t path) {
    if (find(mp_obj_str_get_str(path))) {
        mp_raise_OSError(MP_EEXIST);
    }
    create(mp_obj_str_get_str(path), FOLDER);
    save_index();
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(os_mkdir_obj, os_mkdir);

static mp_obj_t os_rmdir(mp_obj_t path) {
    node_t *folder = require(mp_obj_str_get_str(path), FOLDER);
    if (folder == nodes || mp_obj_is_true(os_listdir(1, &path))) {
        mp_raise_OSError(folder == nodes ? MP_EINVAL : MP_EACCES);
    }
    folder->kind = 0;
    save_index();
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(os_rmdir_obj, os_rmdir);

static mp_obj_t os_remove(mp_obj_t path) {
    require(mp_obj_str_get_str(path), PLAIN_FILE)->kind = 0;
    save_index();
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(os_remove_obj, os_remove);

// Files only. One write of the index replaces the old file, so there is never neither.
static mp_obj_t os_rename(mp_obj_t old_path, mp_obj_t new_path) {
    node_t *file = require(mp_obj_str_get_str(old_path), PLAIN_FILE);
    node_t renamed = named(mp_obj_str_get_str(new_path), PLAIN_FILE);
    if (find(renamed.path)) {
        require(renamed.path, PLAIN_FILE)->kind = 0;
    }
    require_parent(renamed);
    *file = renamed;
    save_index();
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(os_rename_obj, os_rename);

static mp_obj_t os_getcwd(void) {
    return MP_OBJ_NEW_QSTR(MP_QSTR__slash_);
}
static MP_DEFINE_CONST_FUN_OBJ_0(os_getcwd_obj, os_getcwd);

static const mp_rom_map_elem_t os_table[] = {
    ENTRY(MP_QSTR_getcwd, os_getcwd_obj),
    ENTRY(MP_QSTR_ilistdir, os_ilistdir_obj),
    ENTRY(MP_QSTR_listdir, os_listdir_obj),
    ENTRY(MP_QSTR_mkdir, os_mkdir_obj),
    ENTRY(MP_QSTR_remove, os_remove_obj),
    ENTRY(MP_QSTR_rename, os_rename_obj),
    ENTRY(MP_QSTR_rmdir, os_rmdir_obj),
    ENTRY(MP_QSTR_stat, os_stat_obj),
};
MODULE(os_module, os_table);
MP_REGISTER_MODULE(MP_QSTR_os, os_module);
