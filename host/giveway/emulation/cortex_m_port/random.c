// A `random` module, so that idiomatic MicroPython can be measured. Its numbers are not a board's.

#include "board.h"

static uint32_t state = 1;

// Marsaglia's xorshift32.
static uint32_t next_bits(void) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

// By rejection, because this core cannot divide.
static uint32_t below(uint32_t limit) {
    uint32_t mask = 0, drawn;
    while (mask < limit - 1) {
        mask = mask << 1 | 1;
    }
    do {
        drawn = next_bits() & mask;
    } while (drawn >= limit);
    return drawn;
}

static mp_obj_t random_seed(mp_obj_t seed) {
    state = (uint32_t)mp_obj_get_int_truncated(seed) * 0x9e3779b9 + 0x7f4a7c15;
    state += state == 0; // Xorshift never leaves zero.
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_1(random_seed_obj, random_seed);

static mp_obj_t random_getrandbits(mp_obj_t count_in) {
    mp_int_t count = mp_obj_get_int(count_in);
    if (count < 0 || count > 32) {
        mp_raise_ValueError(MP_ERROR_TEXT("bits must be 32 or less"));
    }
    return mp_obj_new_int_from_uint(count ? next_bits() >> (32 - count) : 0);
}
static MP_DEFINE_CONST_FUN_OBJ_1(random_getrandbits_obj, random_getrandbits);

static mp_obj_t random_random(void) {
    union { uint32_t bits; float value; } one_to_two = {0x3f800000 | next_bits() >> 9};
    return mp_obj_new_float(one_to_two.value - 1);
}
static MP_DEFINE_CONST_FUN_OBJ_0(random_random_obj, random_random);

static mp_obj_t random_randrange(size_t count, const mp_obj_t *arguments) {
    mp_int_t start = count > 1 ? mp_obj_get_int(arguments[0]) : 0;
    mp_int_t stop = mp_obj_get_int(arguments[count - 1]);
    if (start >= stop) {
        mp_raise_ValueError(MP_ERROR_TEXT("empty range"));
    }
    return mp_obj_new_int(start + below((uint32_t)stop - start));
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(random_randrange_obj, 1, 2, random_randrange);

static mp_obj_t random_choice(mp_obj_t sequence) {
    mp_int_t length = mp_obj_get_int(mp_obj_len(sequence));
    if (length == 0) {
        mp_raise_type(&mp_type_IndexError);
    }
    return mp_obj_subscr(sequence, MP_OBJ_NEW_SMALL_INT(below(length)), MP_OBJ_SENTINEL);
}
static MP_DEFINE_CONST_FUN_OBJ_1(random_choice_obj, random_choice);

static const mp_rom_map_elem_t random_table[] = {
    ENTRY(MP_QSTR_choice, random_choice_obj),
    ENTRY(MP_QSTR_getrandbits, random_getrandbits_obj),
    ENTRY(MP_QSTR_random, random_random_obj),
    ENTRY(MP_QSTR_randrange, random_randrange_obj),
    ENTRY(MP_QSTR_seed, random_seed_obj),
};
MODULE(random_module, random_table);
MP_REGISTER_MODULE(MP_QSTR_random, random_module);
