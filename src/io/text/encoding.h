/* Turning a file's bytes into text. */
#ifndef KMCL_IO_TEXT_ENCODING_H
#define KMCL_IO_TEXT_ENCODING_H

#include "io/source.h"
#include "io/text/lines.h"

/* Leaves valid UTF-8 in the source, and gives what follows any byte order mark. */
kmcl_status decode_text(source *input, const char *encoding, span *text);

#endif
