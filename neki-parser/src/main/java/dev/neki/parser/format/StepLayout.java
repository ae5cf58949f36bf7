package dev.neki.parser.format;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/** Puts each statement of a body on a new line, and indents the blocks, branches and loops of PL/pgSQL. */
final class StepLayout {
    /** The last word stands for the end of the text. */
    private final List<Word> words;

    private final List<Doc> docs = new ArrayList<>();

    /** The constructs that are open, the innermost first. */
    private final Deque<Construct> open = new ArrayDeque<>();

    private int next;

    /**
     * @param level the indentation of its first word, and of its END
     * @param inner that of the statements in it
     */
    private record Construct(int level, int inner, boolean declares) {}

    private StepLayout(List<Word> words) {
        this.words = words;
        open.push(new Construct(0, 0, false));
    }

    /** Lays out statements of SQL. */
    static Doc statements(List<Word> words) {
        StepLayout layout = new StepLayout(words);
        return layout.each(layout::simpleStep);
    }

    static Doc plpgsql(List<Word> words) {
        StepLayout layout = new StepLayout(words);
        return layout.each(layout::step);
    }

    private Doc each(Runnable step) {
        while (next < words.size() - 1) {
            step.run();
        }
        docs.add(Doc.concat(Doc.hardLine(0), words.getLast().doc()));
        return Doc.group(docs, true);
    }

    private void step() {
        Construct current = open.element();
        Word first = words.get(next);
        if (first.text().equals("<<") || first.text().equals("#")) {
            List<Word> three = words.subList(next, next + 3);
            Doc space = first.text().equals("#") ? Doc.SPACE : Doc.EMPTY;
            next += 3;
            add(
                    first,
                    current.inner(),
                    Doc.concat(
                            first.doc(), three.get(1).doc(), space, three.get(2).doc()));
            return;
        }
        switch (first.key()) {
            case "declare", "begin" -> {
                int level = current.declares() ? open.pop().level() : current.inner();
                open.push(new Construct(level, level + 1, first.key().equals("declare")));
                add(first, level, words.get(next++).doc());
            }
            case "if" -> begin(first, header(through("then")));
            case "while" -> begin(first, header(through("loop")));
            case "loop" -> begin(first, words.get(next++).doc());
            case "for", "foreach" -> begin(first, forHeader(through("loop")));
            case "case" -> {
                next++;
                Parts subject = Part.nest(words.subList(next, find("when")));
                next = find("when");
                add(
                        first,
                        current.inner(),
                        subject.isEmpty()
                                ? first.doc()
                                : Doc.concat(first.doc(), Doc.SPACE, ExpressionLayout.expression(subject)));
                open.push(new Construct(current.inner(), current.inner() + 2, false));
            }
            case "exception" -> {
                open.push(new Construct(open.pop().level(), current.level() + 2, false));
                add(first, current.level(), words.get(next++).doc());
            }
            case "elsif", "elseif", "when" -> add(first, current.inner() - 1, header(through("then")));
            case "else" -> add(first, current.inner() - 1, words.get(next++).doc());
            case "end" -> end(open.pop());
            default -> simpleStep();
        }
    }

    private void simpleStep() {
        add(words.get(next), open.element().inner(), StatementLayout.statement(through(";")));
    }

    private void begin(Word first, Doc header) {
        int level = open.element().inner();
        add(first, level, header);
        open.push(new Construct(level, level + 1, false));
    }

    private void end(Construct construct) {
        int start = next;
        while (next < words.size() - 1
                && (next == start || !words.get(next - 1).key().equals(";"))) {
            next++;
        }
        Doc end = ExpressionLayout.unbroken(new Parts(List.copyOf(words.subList(start, next))));
        docs.add(Doc.closing(construct.inner(), Doc.hardLine(construct.level()), end));
    }

    private void add(Word first, int level, Doc doc) {
        docs.add(Doc.hardLine(level));
        boolean blank =
                first.comments().afterBlankLine() && first.comments().headings().isEmpty();
        docs.add(blank ? Doc.concat(new Doc.Fresh(List.of(""), Doc.EMPTY), doc) : doc);
    }

    /** Takes the words up to and including a keyword outside all brackets, or up to the end. */
    private Parts through(String key) {
        int start = next;
        next = Math.min(find(key) + 1, words.size() - 1);
        return Part.nest(words.subList(start, next));
    }

    private int find(String key) {
        int index = next;
        int depth = 0;
        while (index < words.size() - 1 && (depth > 0 || !words.get(index).key().equals(key))) {
            depth += Part.depthChange(words.get(index++));
        }
        return index;
    }

    /** Lays out {@code IF condition THEN} and its like. */
    private static Doc header(Parts parts) {
        Parts condition = parts.upTo(parts.size() - 1).from(1);
        Doc last = BracketLayout.part(parts.get(parts.size() - 1));
        if (ExpressionLayout.isChain(condition) || condition.has(",")) {
            return Doc.group(
                    BracketLayout.part(parts.get(0)),
                    Doc.line(1),
                    ExpressionLayout.items(condition, 1),
                    Doc.line(0),
                    last);
        }
        return Doc.concat(BracketLayout.led(parts.upTo(parts.size() - 1)), Doc.SPACE, last);
    }

    private static Doc forHeader(Parts parts) {
        int rows = parts.find(0, Set.of("in")) + 1;
        if (!QueryLayout.STARTS.contains(parts.key(rows)) && !parts.is(rows, "execute")) {
            return ExpressionLayout.expression(parts);
        }
        return Doc.group(
                ExpressionLayout.words(parts.upTo(rows)),
                Doc.line(1),
                StatementLayout.statement(parts.upTo(parts.size() - 1).from(rows)),
                Doc.line(0),
                BracketLayout.part(parts.get(parts.size() - 1)));
    }
}
