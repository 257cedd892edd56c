# A 32-bit program that needs no 32-bit C library.
	.globl _start
_start:
	jmp _start
