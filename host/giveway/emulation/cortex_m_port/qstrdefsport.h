// Interned strings that are not C identifiers.

Q(/)
Q(/lib)
