package dev.neki.parser.format;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Chooses the line breaks of a document, looking at most a line ahead, and without recursion. */
final class DocPrinter {
    private final StringBuilder out = new StringBuilder();
    private final int width;

    /** What is left to print, the next last. */
    private final List<Task> tasks = new ArrayList<>();

    private int column;
    private int indent;

    /** The white space that is due before the next text. Waiting for that keeps it from ending a line. */
    private int breaks;

    private boolean space;

    /** A document, the indentation of the line on which its group begins, and whether that group fits on the line. */
    private record Task(Doc doc, int base, boolean flat) {}

    private DocPrinter(int width) {
        this.width = width;
    }

    static String print(Doc doc, int width) {
        DocPrinter printer = new DocPrinter(width);
        printer.tasks.add(new Task(doc, 0, false));
        printer.startLine(0);
        while (!printer.tasks.isEmpty()) {
            printer.run(printer.tasks.removeLast());
        }
        return printer.out.toString();
    }

    private void run(Task task) {
        switch (task.doc()) {
            case Doc.Text text -> write(text.text());
            case Doc.Line line -> {
                if (breaks(line, task.flat())) {
                    startLine(task.base() + line.levels() * Doc.INDENT.length());
                } else if (line.space() && breaks == 0) {
                    space = true;
                    column++;
                }
            }
            case Doc.Concat concat -> {
                boolean flat = task.flat() || (concat.group() && !concat.broken() && fits(concat, column, false));
                int base = concat.group() ? indent : task.base();
                concat.parts().reversed().forEach(part -> tasks.add(new Task(part, base, flat)));
            }
            case Doc.Fresh fresh -> {
                startLine(breaks > 0 ? indent : task.base() + Doc.INDENT.length());
                for (String heading : fresh.headings()) {
                    write(heading);
                    startLine(indent);
                    breaks = heading.isEmpty() ? 2 : breaks;
                }
                tasks.add(new Task(fresh.body(), task.base(), task.flat()));
            }
        }
    }

    private boolean breaks(Doc.Line line, boolean flat) {
        return switch (line.when()) {
            case ALWAYS -> true;
            case WITH_GROUP -> !flat;
            case UNLESS_WHOLE -> {
                Task next = tasks.removeLast();
                boolean fits = flat || (!(next.doc() instanceof Doc.Fresh) && fits(next.doc(), column + 1, false));
                tasks.add(next);
                yield !fits;
            }
            case NEEDED, LAST_RESORT ->
                !flat
                        && (tasks.getLast().doc() instanceof Doc.Fresh
                                || (column > indent + line.levels() * Doc.INDENT.length()
                                        && !fits(Doc.EMPTY, column + 1, line.when() == Doc.When.LAST_RESORT)));
            case NEVER -> false;
        };
    }

    /** Tells whether a document fits on the line, with what follows it up to the next place to break. */
    private boolean fits(Doc doc, int from, boolean anyPlace) {
        Deque<Task> ahead = new ArrayDeque<>(List.of(new Task(doc, 0, true)));
        int next = tasks.size();
        int used = from;
        while (used <= width && (!ahead.isEmpty() || next > 0)) {
            Task task = ahead.isEmpty() ? tasks.get(--next) : ahead.pop();
            switch (task.doc()) {
                case Doc.Text text -> {
                    int lineEnd = text.text().indexOf('\n');
                    if (text.counts() && used + lineEnd > width) {
                        return false;
                    }
                    used = text.counts() ? columnAfter(used, text.text()) : used;
                }
                case Doc.Line line -> {
                    boolean place = line.when() == Doc.When.LAST_RESORT ? anyPlace : line.when() != Doc.When.NEVER;
                    if (place && !task.flat()) {
                        return true;
                    }
                    used += line.space() ? 1 : 0;
                }
                // Every second part takes a column, so the later ones of a long list cannot matter.
                case Doc.Concat concat ->
                    concat.parts()
                            .subList(0, Math.min(concat.parts().size(), 2 * (width - used) + 4))
                            .reversed()
                            .forEach(part -> ahead.push(new Task(part, 0, task.flat())));
                case Doc.Fresh fresh -> {
                    return true;
                }
            }
        }
        return used <= width;
    }

    /** The cap on indentation keeps the output linear in the size of a deep statement. */
    private void startLine(int indentation) {
        indent = Math.min(indentation, width * 3 / 4);
        column = indent;
        breaks = Math.max(breaks, 1);
    }

    private void write(String text) {
        if (text.isEmpty()) {
            return;
        }
        if (breaks > 0) {
            out.repeat('\n', out.isEmpty() ? 0 : breaks).repeat(' ', indent);
        } else if (space) {
            out.append(' ');
        }
        breaks = 0;
        space = false;
        out.append(text);
        column = columnAfter(column, text);
    }

    private static int columnAfter(int column, String text) {
        int lastBreak = text.lastIndexOf('\n');
        return (lastBreak < 0 ? column : 0) + text.codePointCount(lastBreak + 1, text.length());
    }
}
