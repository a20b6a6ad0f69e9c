ENTRY(_start)
SECTIONS {
	. = 0x80000000;
	.text : { *(.text.start) *(.text*) *(.rodata*) *(.srodata*) }
	.tohost ALIGN(4096) : { *(.tohost) }
	.data ALIGN(4096) : { __global_pointer$ = . + 0x800; *(.sdata*) *(.data*) }
	.bss : { *(.sbss*) *(.bss*) }
}
