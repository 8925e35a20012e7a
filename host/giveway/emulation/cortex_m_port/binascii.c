// The part of `binascii` that the firmware and its installer use.

#include <string.h>

#include "board.h"
#include "py/objstr.h"

static uint32_t crc_nibbles[16];

static void fill_crc_nibbles(void) {
    for (uint32_t nibble = 0; nibble < 16; nibble++) {
        uint32_t crc = nibble;
        for (int bit = 0; bit < 4; bit++) {
            crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
        }
        crc_nibbles[nibble] = crc;
    }
}

// Half a byte at a time, as on a board; and as there, a result from 2^30 up is allocated.
static mp_obj_t binascii_crc32(size_t count, const mp_obj_t *arguments) {
    mp_buffer_info_t data;
    mp_get_buffer_raise(arguments[0], &data, MP_BUFFER_READ);
    uint32_t crc = ~(count > 1 ? mp_obj_get_int_truncated(arguments[1]) : 0);
    for (size_t i = 0; i < data.len; i++) {
        crc ^= ((const uint8_t *)data.buf)[i];
        crc = (crc >> 4) ^ crc_nibbles[crc & 15];
        crc = (crc >> 4) ^ crc_nibbles[crc & 15];
    }
    return mp_obj_new_int_from_uint(~crc);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(binascii_crc32_obj, 1, 2, binascii_crc32);

static mp_obj_t binascii_a2b_base64(mp_obj_t text_in) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    mp_buffer_info_t text;
    mp_get_buffer_raise(text_in, &text, MP_BUFFER_READ);
    vstr_t decoded;
    vstr_init(&decoded, text.len * 3 / 4 + 1);
    uint32_t bits = 0, held = 0;
    for (size_t i = 0; i < text.len; i++) {
        const char *digit = memchr(digits, ((const uint8_t *)text.buf)[i], 64);
        if (digit) {
            bits = bits << 6 | (digit - digits);
            held += 6;
        }
        if (held >= 8) {
            held -= 8;
            vstr_add_byte(&decoded, bits >> held);
        }
    }
    return mp_obj_new_bytes_from_vstr(&decoded);
}
static MP_DEFINE_CONST_FUN_OBJ_1(binascii_a2b_base64_obj, binascii_a2b_base64);

static mp_obj_t binascii_hexlify(size_t count, const mp_obj_t *arguments) {
    return mp_obj_bytes_hex(count, arguments, &mp_type_bytes);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(binascii_hexlify_obj, 1, 2, binascii_hexlify);

static mp_obj_t binascii_unhexlify(mp_obj_t text) {
    return mp_obj_bytes_fromhex(MP_OBJ_FROM_PTR(&mp_type_bytes), text);
}
static MP_DEFINE_CONST_FUN_OBJ_1(binascii_unhexlify_obj, binascii_unhexlify);

static mp_obj_t binascii_init(void) {
    fill_crc_nibbles();
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_0(binascii_init_obj, binascii_init);

static const mp_rom_map_elem_t binascii_table[] = {
    ENTRY(MP_QSTR___init__, binascii_init_obj),
    ENTRY(MP_QSTR_a2b_base64, binascii_a2b_base64_obj),
    ENTRY(MP_QSTR_crc32, binascii_crc32_obj),
    ENTRY(MP_QSTR_hexlify, binascii_hexlify_obj),
    ENTRY(MP_QSTR_unhexlify, binascii_unhexlify_obj),
};
MODULE(binascii_module, binascii_table);
MP_REGISTER_MODULE(MP_QSTR_binascii, binascii_module);
