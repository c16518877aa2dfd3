#pragma once

/*
 * Loads the files of /modules in the order of their names, each `N-name.ko`, with the `name.parameter=value`
 * words of Linux's command line. Gives up if one of KVM's parameters is unknown or has not taken effect.
 */
void modules_load(void);
