ENTRY(multiboot_entry)
SECTIONS
{
    . = 2M;
    image_start = .;
    .text : { KEEP(*(.multiboot)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    . = ALIGN(4K);
    .data : { *(.data .data.* .got .got.plt) }
    .bss : { *(.bss COMMON) }
    image_end = .;
    /DISCARD/ : { *(.comment .note.*) }
}
