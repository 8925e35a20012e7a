// Open files: for `open`, and for `import`.

#include <string.h>

#include "board.h"
#include "py/builtin.h"
#include "py/lexer.h"
#include "py/stream.h"

#define CLOSED (-1)

typedef struct {
    mp_obj_base_t base;
    int handle;
    bool readable, writable;
} file_t;

static mp_uint_t fail(int *error, int code) {
    *error = code;
    return MP_STREAM_ERROR;
}

static mp_uint_t file_read(mp_obj_t self_in, void *buffer, mp_uint_t size, int *error) {
    file_t *self = MP_OBJ_TO_PTR(self_in);
    if (self->handle == CLOSED || !self->readable) {
        return fail(error, MP_EBADF);
    }
    return host_read(self->handle, buffer, size);
}

static mp_uint_t file_write(mp_obj_t self_in, const void *data, mp_uint_t size, int *error) {
    file_t *self = MP_OBJ_TO_PTR(self_in);
    if (self->handle == CLOSED || !self->writable) {
        return fail(error, MP_EBADF);
    }
    return host_write(self->handle, data, size) == size ? size : fail(error, MP_ENOSPC);
}

static void file_close(void *file) {
    file_t *self = file;
    if (self->handle != CLOSED) {
        HOST(HOST_CLOSE, self->handle);
        self->handle = CLOSED;
    }
}

static mp_uint_t file_ioctl(mp_obj_t self_in, mp_uint_t request, uintptr_t argument, int *error) {
    if (request == MP_STREAM_CLOSE) {
        file_close(MP_OBJ_TO_PTR(self_in));
    } else if (request != MP_STREAM_FLUSH) {
        return fail(error, MP_EINVAL);
    }
    return 0;
}

static const mp_rom_map_elem_t file_table[] = {
    ENTRY(MP_QSTR_read, mp_stream_read_obj),
    ENTRY(MP_QSTR_readinto, mp_stream_readinto_obj),
    ENTRY(MP_QSTR_readline, mp_stream_unbuffered_readline_obj),
    ENTRY(MP_QSTR_write, mp_stream_write_obj),
    ENTRY(MP_QSTR_flush, mp_stream_flush_obj),
    ENTRY(MP_QSTR_close, mp_stream_close_obj),
    ENTRY(MP_QSTR___del__, mp_stream_close_obj),
    ENTRY(MP_QSTR___enter__, mp_identity_obj),
    ENTRY(MP_QSTR___exit__, mp_stream___exit___obj),
};
static MP_DEFINE_CONST_DICT(file_methods, file_table);

static const mp_stream_p_t binary_stream = {file_read, file_write, file_ioctl, .is_text = false};
static const mp_stream_p_t text_stream = {file_read, file_write, file_ioctl, .is_text = true};
static MP_DEFINE_CONST_OBJ_TYPE(binary_type, MP_QSTR_FileIO, MP_TYPE_FLAG_ITER_IS_STREAM,
    protocol, &binary_stream, locals_dict, &file_methods);
static MP_DEFINE_CONST_OBJ_TYPE(text_type, MP_QSTR_TextIOWrapper, MP_TYPE_FLAG_ITER_IS_STREAM,
    protocol, &text_stream, locals_dict, &file_methods);

static file_t *file_open(const char *path, const char *mode) {
    if (strchr(mode, 'x') || (strchr(mode, '+') && !strchr(mode, 'r'))) {
        mp_raise_NotImplementedError(MP_ERROR_TEXT("only the modes r, r+, w and a are emulated"));
    }
    int access = strchr(mode, 'w') ? MODE_WRITE : strchr(mode, 'a') ? MODE_APPEND : MODE_READ;
    access = strchr(mode, '+') ? MODE_UPDATE : access;
    const mp_obj_type_t *type = strchr(mode, 'b') ? &binary_type : &text_type;
    file_t *self = mp_obj_malloc_with_finaliser(file_t, type);
    self->handle = CLOSED; // For the finaliser, should opening raise.
    self->readable = access == MODE_READ || access == MODE_UPDATE;
    self->writable = access != MODE_READ;
    self->handle = store_open(path, access);
    return self;
}

mp_obj_t mp_builtin_open(size_t count, const mp_obj_t *arguments, mp_map_t *keywords) {
    mp_map_elem_t *keyword = mp_map_lookup(keywords, MP_OBJ_NEW_QSTR(MP_QSTR_mode), MP_MAP_LOOKUP);
    mp_obj_t given = count > 1 ? arguments[1] : keyword ? keyword->value : MP_OBJ_NULL;
    const char *mode = given ? mp_obj_str_get_str(given) : "r";
    return MP_OBJ_FROM_PTR(file_open(mp_obj_str_get_str(arguments[0]), mode));
}
MP_DEFINE_CONST_FUN_OBJ_KW(mp_builtin_open_obj, 1, mp_builtin_open);

static mp_uint_t file_next_byte(void *file) {
    uint8_t byte;
    return host_read(((file_t *)file)->handle, &byte, 1) ? byte : MP_READER_EOF;
}

void mp_reader_new_file(mp_reader_t *reader, qstr path) {
    *reader = (mp_reader_t) {file_open(qstr_str(path), "rb"), file_next_byte, file_close};
}

mp_lexer_t *mp_lexer_new_from_file(qstr path) {
    mp_reader_t reader;
    mp_reader_new_file(&reader, path);
    return mp_lexer_new(path, reader);
}
