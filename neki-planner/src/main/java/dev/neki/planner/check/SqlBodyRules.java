package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.INVALID_FUNCTION_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.IntoClause;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RoutineBody;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bind.EmbeddedBinder;
import dev.neki.planner.bind.Variables;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.typing.Polymorphism;
import dev.neki.planner.typing.TypeRules;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Binds the body of a routine in SQL, as Postgres does when it creates one, and compares its last result with the declared one. */
record SqlBodyRules(Binder binder, PgFunction routine) {
    void check() {
        // The types of polymorphic arguments are known only at a call.
        if (routine.argumentTypes().stream().anyMatch(Polymorphism::isGeneric)) {
            return;
        }
        Ids ids = new Ids();
        EmbeddedBinder body = new EmbeddedBinder(binder, ids, new Parameters(binder.catalog(), routine, ids));
        List<Column> last = List.of();
        for (Node step : routine.sqlSteps()) {
            Node statement = step instanceof RoutineBody.Return result
                    ? Select.of(List.of(new SelectItem(result.value(), null)), List.of(), null)
                    : step;
            boolean binds = statement instanceof Modification
                    || (statement instanceof Query
                            && Trees.findAll(statement, IntoClause.class).isEmpty());
            if (binds) {
                Trees.findAll(statement, Parameter.class)
                        .forEach(parameter -> rejectIf(
                                parameter.number()
                                        > Math.max(
                                                routine.argumentTypes().size(),
                                                routine.parameters().size()),
                                "42P02",
                                "there is no parameter $%d",
                                parameter.number()));
            }
            last = binds ? body.statement((Statement) statement).outputs() : List.of();
        }
        String declared = new TypeRules(binder.catalog()).describe(routine.result());
        rejectIf(
                !binder.catalog().type(routine.result()).name().equals("void") && !fits(last),
                INVALID_FUNCTION_DEFINITION,
                "return type mismatch in function declared to return %s",
                declared);
    }

    private boolean fits(List<Column> result) {
        PgType type = binder.catalog().type(routine.result());
        if (fit(result, List.of(type.oid()))) {
            return true;
        }
        if (type.oid() == Oid.RECORD) {
            return routine.outputs().isEmpty()
                    || fit(
                            result,
                            routine.outputs().stream()
                                    .map(PgFunction.Parameter::type)
                                    .toList());
        }
        return type.kind() == PgType.Kind.COMPOSITE
                && fit(
                        result,
                        binder.catalog().relation(type.relation()).columns().stream()
                                .map(Attribute::type)
                                .toList());
    }

    private boolean fit(List<Column> values, List<Integer> types) {
        TypeRules rules = new TypeRules(binder.catalog());
        return values.size() == types.size()
                && IntStream.range(0, types.size())
                        .allMatch(index -> !values.get(index).type().isInferred()
                                || rules.converts(
                                        values.get(index).type().oid(), types.get(index), PgCast.Context.ASSIGNMENT));
    }

    /** The routine's parameters, by number or by name, with the routine's own name in front or without it. */
    private record Parameters(Catalog catalog, PgFunction routine, Ids ids) implements Variables {
        @Override
        public Conflict conflict() {
            return Conflict.USE_COLUMN;
        }

        @Override
        public Optional<Scalar> find(List<String> name) {
            Optional<Scalar> qualified = name.size() > 1 && name.getFirst().equals(routine.name())
                    ? find(name.subList(1, name.size()))
                    : Optional.empty();
            return qualified.or(() -> switch (name.size()) {
                case 1 -> parameter(name.getFirst());
                // A name that is no field may be a function of the row.
                case 2 ->
                    fields(name.subList(0, 1))
                            .map(fields -> fields.stream()
                                    .filter(field -> field.name().equals(name.getLast()))
                                    .findFirst()
                                    .orElseGet(() -> ids.column(name.getLast(), SqlType.UNINFERRED)));
                default -> Optional.empty();
            });
        }

        @Override
        public Optional<List<Column>> fields(List<String> name) {
            return parameter(name.getLast())
                    .flatMap(row -> catalog.findRelation(
                            catalog.baseType(row.type().oid()).relation()))
                    .map(row -> row.columns().stream()
                            .map(field -> ids.column(field.name(), Binder.typeOf(field)))
                            .toList());
        }

        @Override
        public Scalar routerTime(Scalar clock) {
            return clock;
        }

        private Optional<Column> parameter(String name) {
            List<Integer> types = routine.argumentTypes();
            int place = name.matches("\\$\\d+")
                    ? Integer.parseInt(name.substring(1)) - 1
                    : routine.inputNames().indexOf(name);
            return place < 0 || place >= types.size()
                    ? Optional.empty()
                    : Optional.of(ids.column(name, new TypeRules(catalog).plain(types.get(place))));
        }
    }
}
