"""Radios, and the authentication of their packets. A robot on USB imports none of this."""
