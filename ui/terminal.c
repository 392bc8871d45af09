#include "terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "input.h"
#include "weft/explorer.h"
#include "weft/worker.h"

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };

/* Buttons and drags, in the SGR form, which has no limit on the column. */
static const char mouse_on[] = "\033[?1002h\033[?1006h";
static const char mouse_off[] = "\033[?1006l\033[?1002l";

static SCREEN *screen;
static int wake_pipe[2] = { -1, -1 };
static bool reports_mouse;
static struct termios saved_modes;
static struct sentence reset_sequence;
static struct sigaction previous_fatal[LENGTH(fatal_signals)];
static volatile sig_atomic_t is_taken, ending_signal, was_resized, wants_suspend;

void explorer_restore_terminal(void)
{
    if (!is_taken)
        return;
    is_taken = false;
    if (write(STDOUT_FILENO, reset_sequence.text, strlen(reset_sequence.text)) >= 0)
        tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
}

static void on_fatal(int number)
{
    explorer_restore_terminal();
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        sigaction(fatal_signals[i], &previous_fatal[i], NULL);
    raise(number);
}

static void on_signal(int number)
{
    if (number == SIGWINCH || number == SIGCONT)
        was_resized = true;
    else if (number == SIGTSTP)
        wants_suspend = true;
    else
        ending_signal = number;
    worker_wake(wake_pipe[1]);
}

static void handle(int number, void (*handler)(int), struct sigaction *previous)
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };
    sigaction(number, &action, previous);
}

static void install_handlers(void)
{
    for (size_t i = 0; i < LENGTH(ending_signals); i++)
        handle(ending_signals[i], on_signal, NULL);
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        handle(fatal_signals[i], on_fatal, &previous_fatal[i]);
    handle(SIGWINCH, on_signal, NULL);
    handle(SIGCONT, on_signal, NULL);
    handle(SIGTSTP, on_signal, NULL);
    handle(SIGPIPE, SIG_IGN, NULL);
}

/* A handler may not call curses, so what it must write is looked up ahead. */
static void prepare_reset(void)
{
    static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
    reset_sequence = text_sentence("%s", reports_mouse ? mouse_off : "");
    for (size_t i = 0; i < LENGTH(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence)
            text_append(&reset_sequence, "%.*s", (int)strcspn(sequence, "$"), sequence);
    }
}

static void adopt_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resizeterm(size.ws_row, size.ws_col);
    terminal_forget_screen();
}

void terminal_send(const char *sequence)
{
    fputs(sequence, stdout);
    fflush(stdout);
}

static void switch_mouse(const char *sequence)
{
    if (reports_mouse)
        terminal_send(sequence);
}

bool terminal_open(bool uses_mouse, struct error *error)
{
    const char *name = getenv("TERM");
    setlocale(LC_CTYPE, "");
    if ((wake_pipe[0] < 0 && pipe2(wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0) ||
        tcgetattr(STDIN_FILENO, &saved_modes) != 0)
        return error_system(error, "the terminal");
    install_handlers(); /* before curses, which then leaves these signals alone */
    screen = newterm(NULL, stdout, stdin);
    if (screen && !tigetstr("cup")) {
        terminal_close();
        screen = NULL;
    }
    if (!screen)
        return error_set(error,
                         "cannot draw on a terminal of type \"%s\"; set TERM to one such as "
                         "xterm-256color, or use `weft info`",
                         name ? name : "");
    reports_mouse = uses_mouse && tigetstr("kmous");
    prepare_reset();
    is_taken = true;
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    input_prepare();
    switch_mouse(mouse_on);
    curs_set(0);
    if (!getenv("ESCDELAY"))
        set_escdelay(25);
    if (has_colors() && start_color() == OK)
        use_default_colors();
    adopt_size();
    return true;
}

void terminal_close(void)
{
    switch_mouse(mouse_off);
    is_taken = false;
    endwin();
    delscreen(screen);
    for (size_t i = 0; i < LENGTH(ending_signals); i++)
        handle(ending_signals[i], SIG_DFL, NULL);
    if (ending_signal)
        raise(ending_signal);
}

int terminal_wake_fd(void)
{
    return wake_pipe[1];
}

static void suspend(void)
{
    switch_mouse(mouse_off);
    endwin();
    is_taken = false;
    handle(SIGTSTP, SIG_DFL, NULL);
    raise(SIGTSTP);
    handle(SIGTSTP, on_signal, NULL);
    is_taken = true;
    switch_mouse(mouse_on);
    was_resized = true;
}

bool terminal_wait(void)
{
    struct pollfd sources[] = { { STDIN_FILENO, POLLIN, 0 }, { wake_pipe[0], POLLIN, 0 } };
    if (poll(sources, LENGTH(sources), -1) < 0 && errno != EINTR)
        return false;
    for (char drained[256]; read(wake_pipe[0], drained, sizeof drained) > 0;)
        continue;
    if (wants_suspend) {
        wants_suspend = false;
        suspend();
    }
    if (was_resized) {
        was_resized = false;
        adopt_size();
    }
    return !ending_signal && !(sources[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

bool terminal_absorb_interrupt(void)
{
    bool was_interrupted = ending_signal == SIGINT;
    if (was_interrupted)
        ending_signal = 0;
    return was_interrupted;
}

int terminal_colours(void)
{
    return has_colors() ? COLORS : 0;
}

void terminal_forget_screen(void)
{
    clearok(curscr, TRUE);
}
