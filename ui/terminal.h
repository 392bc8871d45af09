/* The terminal's life: taking it, signals, and giving it back whatever happens.
 *
 * Signal handlers only set a flag and write to the wake pipe, on which workers announce their news
 * too. The main thread sleeps in one poll for all of it, so an idle weft uses no CPU. */
#ifndef WEFT_UI_TERMINAL_H
#define WEFT_UI_TERMINAL_H

#include "weft/base/error.h"
#include "weft/base/text.h"

bool terminal_open(bool uses_mouse, struct error *error);

/* If a signal asked weft to end, this then dies by that signal. */
void terminal_close(void);

/* It stays open until the process ends, since a worker may outlive the screen. */
int terminal_wake_fd(void);

/* Sleeps until there is a key or news. False if weft should end. */
bool terminal_wait(void);

/* True, once, if that was Ctrl-C. weft then goes on. */
bool terminal_absorb_interrupt(void);

/* A control sequence of our own making, between frames. */
void terminal_send(const char *sequence);

/* How many colours the terminal has; 0 for none. */
int terminal_colours(void);

/* Makes the next frame redraw every cell. */
void terminal_forget_screen(void);

#endif
