/* A SANE backend that plays an A4 flatbed: a carriage that takes time, and the habits of real models.
 * flatbed.py builds it, and describes the files in FLATBED_DIR through which it is driven.
 *
 * The habits were read in sane-backends 1.2.1, not seen on hardware. 30 mm/s is Canon's figure for the
 * LiDE 300; the other times are guesses.
 */
#include <sane/sane.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ENTRY(name) sane_flatbed_##name
#define MM_PER_ROW (25.4 / DPI)
enum { DPI = 75, WIDTH = 638, ROWS = 877, ROW_BYTES = 3 * WIDTH, MOST_OPTIONS = 16, CALIBRATION_LASTS = 3600 };
enum { COUNT, RESOLUTION, TOP, BOTTOM, CALIBRATE, FIRST_BUTTON };
static const double SCANNING = 30, FEEDING = 90;  /* mm/s */
static const double STARTING = 0.5, CALIBRATING = 4; /* s */

static SANE_Option_Descriptor options[MOST_OPTIONS];
static SANE_Word values[MOST_OPTIONS];
static char calibrate[8];
static struct { int running, first_row, rows, sent; double began; } pass;
static double home_at;
static time_t calibrated_at;

static int is(const char *variable, const char *value) { return !strcmp(getenv(variable), value); }
static int pixma(void) { return is("FLATBED_MODEL", "lide300"); }
static int genesys(void) { return is("FLATBED_MODEL", "lide220"); }

static const char *path(const char *variable, const char *name) {
    static char joined[4096];
    snprintf(joined, sizeof joined, "%s/%s", getenv(variable), name);
    return joined;
}

static int exists(const char *name) { return !access(path("FLATBED_DIR", name), F_OK); }

static void note(const char *format, ...) {
    FILE *diary = fopen(path("FLATBED_DIR", "log"), "a");
    va_list arguments;
    va_start(arguments, format);
    if (diary) vfprintf(diary, format, arguments), fclose(diary);
    va_end(arguments);
}

/* The carriage's own time, which FLATBED_HASTE speeds up. */
static double clock_now(void) {
    struct timespec reading;
    clock_gettime(CLOCK_MONOTONIC, &reading);
    return atof(getenv("FLATBED_HASTE")) * (reading.tv_sec + 1e-9 * reading.tv_nsec);
}

static void sleep_until(double then) {
    double seconds = (then - clock_now()) / atof(getenv("FLATBED_HASTE"));
    if (seconds > 0) usleep(1e6 * seconds);
}

static void add_option(const char *name, SANE_Value_Type type, SANE_Int capabilities, SANE_Word value) {
    int index = values[COUNT]++;
    options[index] = (SANE_Option_Descriptor){.name = name, .title = name, .desc = name, .type = type,
                                              .size = sizeof value, .cap = capabilities | SANE_CAP_SOFT_DETECT};
    if (index != COUNT) values[index] = value;
}

static int must_calibrate(void) {
    struct stat saved;
    if (pixma()) return !strcmp(calibrate, "Always") || (!strcmp(calibrate, "Once") && !calibrated_at);
    if (!genesys()) return 0;
    if (!stat(path("HOME", ".sane/flatbed.cal"), &saved)) calibrated_at = saved.st_mtime; /* even an older one */
    return time(NULL) - calibrated_at > CALIBRATION_LASTS;
}

SANE_Status ENTRY(init)(SANE_Int *version, SANE_Auth_Callback authorize) {
    if (version) *version = SANE_VERSION_CODE(SANE_CURRENT_MAJOR, 0, 0);
    return SANE_STATUS_GOOD;
}

SANE_Status ENTRY(get_devices)(const SANE_Device ***found, SANE_Bool only_local) {
    static SANE_Device only = {"0", "Simulated", NULL, "flatbed scanner"};
    static const SANE_Device *all[] = {&only, NULL};
    only.model = getenv("FLATBED_MODEL");
    *found = all;
    return SANE_STATUS_GOOD;
}

SANE_Status ENTRY(open)(SANE_String_Const name, SANE_Handle *handle) {
    static const SANE_Word resolutions[] = {1, DPI};
    static const SANE_Range length = {0, SANE_FIX(297), 0};
    static const SANE_String_Const occasions[] = {"Once", "Always", "Never", NULL};
    static const char *keys[] = {"scan", "copy", "email", "file", "extra", "pdf1", "pdf2", "pdf3", "pdf4"};

    values[COUNT] = calibrated_at = 0;
    add_option("", SANE_TYPE_INT, 0, 0);
    add_option("resolution", SANE_TYPE_INT, SANE_CAP_SOFT_SELECT, DPI);
    options[RESOLUTION].constraint_type = SANE_CONSTRAINT_WORD_LIST;
    options[RESOLUTION].constraint.word_list = resolutions;
    for (int edge = TOP; edge <= BOTTOM; edge++) {
        add_option(edge == TOP ? "tl-y" : "br-y", SANE_TYPE_FIXED,
                   is("FLATBED_WINDOW", "absent") ? SANE_CAP_INACTIVE : SANE_CAP_SOFT_SELECT, edge == TOP ? 0 : length.max);
        options[edge].unit = SANE_UNIT_MM;
        options[edge].constraint_type = SANE_CONSTRAINT_RANGE;
        options[edge].constraint.range = &length;
    }
    add_option("calibrate", SANE_TYPE_STRING, pixma() ? SANE_CAP_SOFT_SELECT : SANE_CAP_INACTIVE, 0);
    options[CALIBRATE].size = sizeof calibrate;
    options[CALIBRATE].constraint_type = SANE_CONSTRAINT_STRING_LIST;
    options[CALIBRATE].constraint.string_list = occasions;
    strcpy(calibrate, "Once");
    if (pixma()) add_option("button-1", SANE_TYPE_INT, 0, 0), add_option("button-2", SANE_TYPE_INT, 0, 0);
    for (int key = 0; genesys() && key < 9; key++) add_option(keys[key], SANE_TYPE_BOOL, SANE_CAP_HARD_SELECT, 0);
    *handle = options;
    return SANE_STATUS_GOOD;
}

const SANE_Option_Descriptor *ENTRY(get_option_descriptor)(SANE_Handle handle, SANE_Int index) {
    return 0 <= index && index < values[COUNT] ? options + index : NULL;
}

SANE_Status ENTRY(control_option)(SANE_Handle handle, SANE_Int index, SANE_Action action, void *value, SANE_Int *changes) {
    void *held = index == CALIBRATE ? (void *)calibrate : values + index;
    if (changes) *changes = 0;
    if (action == SANE_ACTION_SET_VALUE) {
        if (pass.running) return SANE_STATUS_DEVICE_BUSY;
        if (index != RESOLUTION) memcpy(held, value, options[index].size);
        return SANE_STATUS_GOOD;
    }
    if (index >= FIRST_BUTTON) { /* pixma's stay down until the device is opened again */
        int pressed = !unlink(path("FLATBED_DIR", options[index].name));
        values[index] = pressed || (pixma() && values[index]);
    }
    memcpy(value, held, options[index].size);
    return SANE_STATUS_GOOD;
}

static int row_at(int edge) { return SANE_UNFIX(values[edge]) / MM_PER_ROW + 0.5; }

SANE_Status ENTRY(get_parameters)(SANE_Handle handle, SANE_Parameters *shape) {
    int rows = is("FLATBED_WINDOW", "ignored") ? ROWS : row_at(BOTTOM) - row_at(TOP);
    *shape = (SANE_Parameters){.format = SANE_FRAME_RGB, .last_frame = SANE_TRUE, .depth = 8,
                               .pixels_per_line = WIDTH, .bytes_per_line = ROW_BYTES, .lines = rows};
    return SANE_STATUS_GOOD;
}

SANE_Status ENTRY(start)(SANE_Handle handle) {
    SANE_Parameters shape;
    ENTRY(get_parameters)(handle, &shape);
    if (pass.running || shape.lines < 1) return SANE_STATUS_INVAL;
    sleep_until(home_at);
    if (must_calibrate()) {
        note("calibrated\n");
        calibrated_at = time(NULL);
        sleep_until(clock_now() + CALIBRATING);
    }
    pass.running = 1, pass.sent = 0, pass.rows = shape.lines;
    pass.first_row = is("FLATBED_WINDOW", "true") ? row_at(TOP) : 0;
    pass.began = clock_now() + STARTING + pass.first_row * MM_PER_ROW / FEEDING;
    return SANE_STATUS_GOOD;
}

/* The glass is read a row at a time, so that a hand which moves is smeared as on a real one. */
SANE_Status ENTRY(read)(SANE_Handle handle, SANE_Byte *into, SANE_Int room, SANE_Int *length) {
    int rows_sent = pass.sent / ROW_BYTES, rest_of_row = ROW_BYTES - pass.sent % ROW_BYTES;
    *length = 0;
    while (exists("hung")) usleep(50000);
    if (exists("jammed")) return SANE_STATUS_JAMMED;
    if (!pass.running) return SANE_STATUS_CANCELLED;
    if (rows_sent == pass.rows) return SANE_STATUS_EOF;
    sleep_until(pass.began + (rows_sent + 1) * MM_PER_ROW / SCANNING);
    FILE *glass = fopen(path("FLATBED_DIR", "glass"), "rb");
    if (!glass) return SANE_STATUS_IO_ERROR;
    fseek(glass, pass.first_row * ROW_BYTES + pass.sent, SEEK_SET);
    pass.sent += *length = fread(into, 1, room < rest_of_row ? room : rest_of_row, glass);
    fclose(glass);
    return *length ? SANE_STATUS_GOOD : SANE_STATUS_IO_ERROR;
}

void ENTRY(cancel)(SANE_Handle handle) {
    if (!pass.running) return;
    double reached = (pass.first_row + pass.sent / ROW_BYTES) * MM_PER_ROW;
    pass.running = 0;
    home_at = clock_now() + reached / FEEDING;
    note("pass %.0f %.0f\n", pass.first_row * MM_PER_ROW, reached);
    if (genesys()) sleep_until(home_at); /* the worst case: a backend that waits for its carriage */
}

void ENTRY(close)(SANE_Handle handle) {
    ENTRY(cancel)(handle);
    if (!genesys() || !calibrated_at) return;
    mkdir(path("HOME", ".sane"), 0700);
    FILE *saved = fopen(path("HOME", ".sane/flatbed.cal"), "w");
    if (saved) fclose(saved);
}

void ENTRY(exit)(void) {}
SANE_Status ENTRY(set_io_mode)(SANE_Handle handle, SANE_Bool polling) { return SANE_STATUS_UNSUPPORTED; }
SANE_Status ENTRY(get_select_fd)(SANE_Handle handle, SANE_Int *file) { return SANE_STATUS_UNSUPPORTED; }
