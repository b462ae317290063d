/* Rewrites a statement with the rules named.  cc rewrite.c $(pkg-config --cflags --libs firn) */
#include <firn/firn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: rewrite RULE,RULE SQL\n");
        return 2;
    }
    firn_options* options = firn_options_new();
    if (firn_options_set(options, "rules", argv[1]) != 0) {
        fprintf(stderr, "%s\n", firn_options_error(options));
        firn_options_free(options);
        return 2;
    }
    firn_result* result = firn_rewrite(options, argv[2], strlen(argv[2]));
    puts(result != NULL ? firn_result_get(result, FIRN_SQL, NULL) : argv[2]);
    firn_result_free(result);
    firn_options_free(options);
    return 0;
}
