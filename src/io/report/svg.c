#include "io/report/svg.h"

#include "base/sizes.h"

#include <math.h>

constexpr int MARGIN_LEFT = 72;
constexpr int MARGIN_RIGHT = 24;
constexpr int MARGIN_TOP = 12;
constexpr int MARGIN_BOTTOM = 44;
constexpr int PIXELS_PER_TICK = 60;
constexpr int MOST_TICKS = 20;
constexpr double GOLDEN_ANGLE = 137.508;

void write_escaped(FILE *page, const char *text)
{
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte == '<' || byte == '>' || byte == '&' || byte == '"' || byte == '\'')
            fprintf(page, "&#%d;", byte);
        else
            fputc(byte < ' ' ? ' ' : byte, page);
    }
}

const char *cluster_colour(size_t cluster)
{
    /* Okabe and Ito's colours, which stay apart for the colour-blind. */
    static const char *const first[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                        "#56b4e9", "#d55e00", "#333"};
    static char colour[32];
    if (cluster < KMCL_COUNT(first))
        return first[cluster];
    snprintf(colour, sizeof colour, "hsl(%.0f,65%%,%zu%%)",
             fmod(GOLDEN_ANGLE * (double)cluster, 360), 36 + cluster % 3 * 12);
    return colour;
}

/* Halved first, so that the widest range does not overflow. */
static double share_of(const axis *range, double value)
{
    const double share = (value / 2 - range->low / 2) / (range->high / 2 - range->low / 2);
    return isfinite(share) ? share : 0.5;
}

double plot_x(const plot *frame, double value)
{
    return MARGIN_LEFT + share_of(&frame->x, value) * (frame->width - MARGIN_LEFT - MARGIN_RIGHT);
}

double plot_y(const plot *frame, double value)
{
    return MARGIN_TOP +
           (1 - share_of(&frame->y, value)) * (frame->height - MARGIN_TOP - MARGIN_BOTTOM);
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(const axis *range, double pixels)
{
    const double rough = (range->high - range->low) / (pixels / PIXELS_PER_TICK);
    const double power = pow(10, floor(log10(rough)));
    const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    return range->whole ? fmax(1, rough <= 1 ? 1 : step) : step;
}

static void draw_ticks(const plot *frame, bool across)
{
    const axis *range = across ? &frame->x : &frame->y;
    const double step = tick_step(range, across ? frame->width : frame->height);
    const double bottom = frame->height - MARGIN_BOTTOM;
    for (int tick = 0; tick < MOST_TICKS; tick++) {
        const double value = (ceil(range->low / step) + tick) * step;
        if (!(value <= range->high))
            break;
        if (across)
            fprintf(frame->page,
                    "<path class=\"grid\" d=\"M%.1f %dV%g\"/><text x=\"%.1f\" y=\"%g\">",
                    plot_x(frame, value), MARGIN_TOP, bottom, plot_x(frame, value), bottom + 16);
        else
            fprintf(frame->page,
                    "<path class=\"grid\" d=\"M%d %.1fH%g\"/><text class=\"end\" x=\"%d\" "
                    "y=\"%.1f\">",
                    MARGIN_LEFT, plot_y(frame, value), frame->width - MARGIN_RIGHT, MARGIN_LEFT - 6,
                    plot_y(frame, value) + 4);
        fprintf(frame->page, "%.7g</text>", range->powers ? floor(pow(10, value) + 0.5) : value);
    }
    if (across)
        fprintf(frame->page, "<text x=\"%g\" y=\"%g\">",
                (frame->width + MARGIN_LEFT - MARGIN_RIGHT) / 2, frame->height - 6);
    else
        fprintf(frame->page, "<text transform=\"translate(12 %g)rotate(-90)\">",
                (bottom + MARGIN_TOP) / 2);
    write_escaped(frame->page, range->title);
    fputs("</text>\n", frame->page);
}

void plot_begin(const plot *frame, const char *description)
{
    fprintf(frame->page, "<svg viewBox=\"0 0 %g %g\" role=\"img\" aria-label=\"%s\">\n",
            frame->width, frame->height, description);
    if (frame->x.title)
        draw_ticks(frame, true);
    if (frame->y.title)
        draw_ticks(frame, false);
}

void plot_end(const plot *frame)
{
    fputs("</svg>\n", frame->page);
}
