"""What machine code does, by iced-x86's tables of instructions."""
