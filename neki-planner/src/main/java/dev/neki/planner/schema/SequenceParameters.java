package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.INVALID_PARAMETER_VALUE;
import static dev.neki.planner.check.Rejections.rejectIf;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.SequenceOption;
import dev.neki.parser.ast.SequenceOption.Kind;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The options of CREATE SEQUENCE, ALTER SEQUENCE or an identity column. */
record SequenceParameters(DatabaseDraft database, List<SequenceOption> options) {
    static SequenceOption as(PgType type) {
        return new SequenceOption(
                Kind.AS, null, TypeName.of(QualifiedName.of(type.schema(), type.name())), null, Position.NONE);
    }

    /** Returns the parameters of a new sequence, which has this type unless an option gives another. */
    Relation.Sequence create(int type) {
        int own = type().orElse(type);
        long increment = number(Kind.INCREMENT).orElse(1L);
        long min = number(Kind.MINVALUE).orElse(increment < 0 ? least(own) : 1);
        long max = number(Kind.MAXVALUE).orElse(increment > 0 ? most(own) : -1);
        return checked(new Relation.Sequence(
                own,
                number(Kind.START).orElse(increment > 0 ? min : max),
                increment,
                min,
                max,
                number(Kind.CACHE).orElse(1L),
                has(Kind.CYCLE)));
    }

    /** A limit that was the old type's becomes the new type's. */
    Relation.Sequence alter(Relation.Sequence old) {
        int type = type().orElse(old.type());
        long increment = number(Kind.INCREMENT).orElse(old.increment());
        long min = has(Kind.AS) && old.min() == least(old.type())
                ? least(type)
                : !has(Kind.NO_MINVALUE) ? old.min() : increment < 0 ? least(type) : 1;
        long max = has(Kind.AS) && old.max() == most(old.type())
                ? most(type)
                : !has(Kind.NO_MAXVALUE) ? old.max() : increment > 0 ? most(type) : -1;
        return checked(new Relation.Sequence(
                type,
                number(Kind.START).orElse(old.start()),
                increment,
                number(Kind.MINVALUE).orElse(min),
                number(Kind.MAXVALUE).orElse(max),
                number(Kind.CACHE).orElse(old.cache()),
                has(Kind.CYCLE) || (old.cycle() && !has(Kind.NO_CYCLE))));
    }

    Optional<SequenceOption> find(Kind kind) {
        for (SequenceOption option : options) {
            if (option.kind() == kind) {
                return Optional.of(option);
            }
        }
        return Optional.empty();
    }

    private Relation.Sequence checked(Relation.Sequence sequence) {
        if (database.isChecking()) {
            reject(
                    !Set.of(Oid.INT2, Oid.INT4, Oid.INT8).contains(sequence.type()),
                    "sequence type must be smallint, integer, or bigint");
            reject(sequence.increment() == 0, "INCREMENT must not be zero");
            reject(
                    sequence.min() < least(sequence.type()) || sequence.max() > most(sequence.type()),
                    "MINVALUE or MAXVALUE is out of range for the sequence's type");
            reject(sequence.min() >= sequence.max(), "MINVALUE must be less than MAXVALUE");
            reject(
                    Stream.of(sequence.start(), number(Kind.RESTART).orElse(sequence.start()))
                            .anyMatch(value -> value < sequence.min() || value > sequence.max()),
                    "START and RESTART must lie between MINVALUE and MAXVALUE");
            reject(sequence.cache() <= 0, "CACHE must be greater than zero");
        }
        return sequence;
    }

    private static void reject(boolean wrong, String message) {
        rejectIf(wrong, INVALID_PARAMETER_VALUE, "%s", message);
    }

    private boolean has(Kind kind) {
        return find(kind).isPresent();
    }

    private Optional<Integer> type() {
        return find(Kind.AS)
                .map(SequenceOption::type)
                .map(name -> database.type(name).oid());
    }

    private Optional<Long> number(Kind kind) {
        return find(kind).map(SequenceOption::number).map(number -> {
            if (number.kind() == Literal.Kind.NUMERIC) {
                throw new BindException(
                        number.value().matches("-?\\d+") ? "22003" : "22P02",
                        number.value() + " is not a value of type bigint");
            }
            return Long.parseLong(number.value());
        });
    }

    private static long most(int type) {
        return type == Oid.INT2 ? Short.MAX_VALUE : type == Oid.INT4 ? Integer.MAX_VALUE : Long.MAX_VALUE;
    }

    private static long least(int type) {
        return -most(type) - 1;
    }
}
