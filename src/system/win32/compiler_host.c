/* What kiln-compiler-host.exe needs of system/. */
#include "system/decode.h"
#include "system/host.h"
#include "system/plugin.h"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <windows.h>

enum {
    LONGEST_PATH = 32768
};

void kiln_use_utf8(void) {
    /* The conversions below name it themselves. */
}

wchar_t *kiln_wide_from_text(kiln_arena *arena, const char *text) {
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = KILN_ARENA_NEW(arena, wchar_t, (size_t)count + 1);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    return wide;
}

char *kiln_text_from_wide(kiln_arena *arena, const wchar_t *wide) {
    int count = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = KILN_ARENA_NEW(arena, char, (size_t)count + 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, count, NULL, NULL);
    return text;
}

bool kiln_plugin_open(kiln_plugin *plugin, const char *path) {
    static wchar_t full[LONGEST_PATH];
    kiln_arena arena = {0};
    wchar_t *name = NULL;
    *plugin = (kiln_plugin){0};
    if (GetFullPathNameW(kiln_wide_from_text(&arena, path), LONGEST_PATH, full, &name) && name)
        plugin->handle = LoadLibraryExW(full, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    snprintf(plugin->error, sizeof plugin->error, "Windows cannot load it (error %lu)", GetLastError());
    kiln_arena_free(&arena);
    if (!plugin->handle)
        return false;
    /* dxcompiler.dll opens dxil.dll by its bare name. */
    *name = 0;
    return SetDllDirectoryW(full);
}

kiln_plugin_function kiln_plugin_find(const kiln_plugin *plugin, const char *name) {
    return (kiln_plugin_function)GetProcAddress(plugin->handle, name);
}

FILE *kiln_become_worker(void) {
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    int channel = _dup(_fileno(stdout));
    if (channel < 0 || _dup2(_fileno(stderr), _fileno(stdout)) < 0)
        return NULL;
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(channel, _O_BINARY);
    return _fdopen(channel, "wb");
}
#endif
