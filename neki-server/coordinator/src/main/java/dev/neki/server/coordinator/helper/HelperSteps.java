package dev.neki.server.coordinator.helper;

import dev.neki.eval.Format;
import dev.neki.eval.type.Oid;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.Bindings.Parameter;
import dev.neki.server.coordinator.call.HelperStatement;
import dev.neki.server.coordinator.permit.ShardKey;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.ShardStatement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the commands for the steps that {@code calls.sql} lists, on one shard. Each has a permit for its role and its SQL.
 *
 * @param role the role that takes the steps, or null for the session's own
 * @param cursor the name of the statement's cursor
 * @param typeOnShard gives the shard's OID for a type as clients see it
 */
public record HelperSteps(ShardKey key, @Nullable String role, String cursor, IntUnaryOperator typeOnShard) {
    /** The SQLSTATE of the notice in which a step reports a count, or parameter types. No client sees that notice. */
    public static final String REPORT = "NK002";

    /** Among the parameters' types, it stands for a permit. */
    private static final int PERMIT = 1;

    private static final String CALL = "__neki.call_step(__neki.call(";
    private static final String STEP = "SELECT WHERE " + CALL + "$1, $2, $3, $4, $5, $6, $7, $8, $9,"
            + " pg_catalog.current_setting('search_path'), ARRAY[%s]::pg_catalog.text[])) IS NULL";

    /** Whether a command binds a step. */
    public static boolean isStep(Command command) {
        return command instanceof Command.Bind bind && bind.statement().sql().contains(CALL);
    }

    /** Opens the cursor, under a snapshot of its own or that of a holder. */
    List<Command> open(HelperStatement statement, Bindings bindings, Command.@Nullable Bind holder) {
        String fetcher = bindings.hasPermits() ? fetcherComment() + STEP.formatted("") : "";
        return holder == null
                ? step("open", statement.template(), types(bindings), bindings, null, fetcher, "")
                : followed(
                        step("open_in_snapshot", statement.template(), types(bindings), bindings, holder, fetcher, ""),
                        new Command.Execute(holder.portal(), 1));
    }

    /** Returns the cursor's next rows, or all of them if the count is 0. */
    List<Command> fetch(int rows, Bindings bindings) {
        String count = rows == 0 ? "ALL" : Integer.toString(rows);
        byte[] formats =
                Bindings.NONE.withResultFormats(bindings.resultFormats()).encode();
        if (role == null && !bindings.hasPermits()) {
            return List.of(fetchFrom(cursor, count, formats), Command.Execute.UNNAMED);
        }
        String batch = cursor + "_rows";
        return followed(
                step("fetch", count, List.of(), Bindings.NONE, null, "", bindings.hasPermits() ? fetcherComment() : ""),
                fetchFrom(batch, "ALL", formats),
                Command.Execute.UNNAMED,
                new Command.ClosePortal(batch));
    }

    /** Takes the table locks of a write. */
    List<Command> lock(HelperStatement statement, Bindings bindings) {
        return step("lock", statement.sql(), types(bindings), Bindings.NONE, null, "", "");
    }

    /** Runs a statement without rows, and reports its count. */
    List<Command> execute(HelperStatement statement, Bindings bindings) {
        if (bindings.hasPermits()) {
            throw PostgresException.unsupported(
                    "a SECURITY DEFINER routine cannot write from another role's view or beneath a policy in this way",
                    "Read the rows into a variable first.");
        }
        return step("execute", statement.template(), types(bindings), bindings, null, "", "");
    }

    /** Reports the types of a query's or a write's parameters. */
    public List<Command> prepare(HelperStatement statement, List<Integer> declaredTypes) {
        return step("prepare", statement.sql(), declaredTypes, Bindings.NONE, null, "", "");
    }

    /** Describes a statement's rows. */
    public List<Command> describe(HelperStatement statement, List<Integer> types) {
        return followed(
                step("describe", statement.description(), types, Bindings.NONE, null, "", ""),
                new Command.DescribePortal(cursor),
                new Command.ClosePortal(cursor));
    }

    /** A permit that is passed to a cursor's query is good under this comment only. */
    private String fetcherComment() {
        return "/*" + cursor + "*/ ";
    }

    private static Command fetchFrom(String name, String count, byte[] formats) {
        return new Command.Bind(
                "", new ShardStatement("FETCH " + count + " FROM " + name, List.of(), ShardStatement.ONCE), formats);
    }

    private List<Integer> types(Bindings bindings) {
        return bindings.parameters().stream()
                .map(parameter -> parameter.isPermit() ? PERMIT : typeOf(parameter))
                .toList();
    }

    /** The helper signs any value that has the number of a permit for its type. */
    private int typeOf(Parameter parameter) {
        int type = typeOnShard.applyAsInt(parameter.type());
        if (type == PERMIT) {
            throw new PostgresException(SqlState.UNDEFINED_OBJECT, "type with OID " + type + " does not exist");
        }
        return type;
    }

    private List<Command> step(
            String step,
            String template,
            List<Integer> types,
            Bindings arguments,
            Command.@Nullable Bind holder,
            String fetcher,
            String comment) {
        String name = role == null ? "" : role;
        List<Parameter> parameters = new ArrayList<>();
        String typeArray = types.stream().map(Integer::toUnsignedString).collect(Collectors.joining(",", "{", "}"));
        parameters.add(Parameter.permit("call " + step + " " + cursor + " " + typeArray + " " + name.replace("|", "||")
                + " | " + fetcher.replace("|", "||") + " | " + template));
        Stream.of(step, name, cursor, template).forEach(text -> parameters.add(Parameter.text(Oid.TEXT, text)));
        parameters.add(Parameter.text(0, typeArray));
        Stream.of(
                        holder == null ? "" : holder.portal(),
                        holder == null ? "" : holder.statement().sql(),
                        fetcher)
                .forEach(text -> parameters.add(Parameter.text(Oid.TEXT, text)));

        StringJoiner array = new StringJoiner(", ");
        for (Parameter argument : arguments.parameters()) {
            array.add(add(argument, parameters));
        }
        if (parameters.size() > Bindings.MAX_PARAMETERS) {
            throw new PostgresException(SqlState.PROGRAM_LIMIT_EXCEEDED, "the statement has too many parameters");
        }
        Bindings bindings = new Bindings(parameters, List.of());
        // The caller's code could replace a statement that stays prepared, and so read a step's arguments or forge its
        // rows.
        ShardStatement statement =
                new ShardStatement(comment + STEP.formatted(array), bindings.types(), ShardStatement.ONCE);
        return List.of(key.bind("", statement, bindings), Command.Execute.UNNAMED);
    }

    /** Adds a parameter, and returns the expression for its text. The helper reads that, with the rights of its role. */
    private String add(Parameter argument, List<Parameter> parameters) {
        String number = "$" + (parameters.size() + 1);
        if (argument.format() == Format.TEXT || argument.value() == null) {
            parameters.add(new Parameter(Oid.TEXT, Format.TEXT, argument.value()));
            return number;
        }
        if (argument.type() == 0) {
            throw PostgresException.unsupported(
                    "a parameter in binary format needs a declared type here", "Declare its type, or send it as text.");
        }
        parameters.add(new Parameter(typeOnShard.applyAsInt(argument.type()), Format.BINARY, argument.value()));
        return "__neki.call_argument(" + number + ")";
    }

    private static List<Command> followed(List<Command> first, Command... rest) {
        return Stream.concat(first.stream(), Stream.of(rest)).toList();
    }
}
