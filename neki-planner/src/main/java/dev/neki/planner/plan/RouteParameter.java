package dev.neki.planner.plan;

import dev.neki.eval.type.Oid;
import java.util.List;

/** Where the value of one of a route's parameters comes from. */
public sealed interface RouteParameter {
    /** Returns the type to declare in Parse, as the authoritative shard numbers it, or 0 to let Postgres infer it. */
    int type();

    /** Returns the source in words. */
    String describe();

    /** The client's parameter at this index, from 0, in the format in which the client sent it. */
    record Client(int index, int type) implements RouteParameter {
        @Override
        public String describe() {
            return "client's $" + (index + 1);
        }
    }

    /** The time at which the client's transaction began. */
    record TransactionTime() implements RouteParameter {
        @Override
        public int type() {
            return Oid.TIMESTAMPTZ;
        }

        @Override
        public String describe() {
            return "transaction time";
        }
    }

    /** What one of {@link #FUNCTIONS} gives for the client's session. A view, a default or a policy may call it. */
    record SessionValue(String function, int type) implements RouteParameter {
        /** The functions of {@code pg_catalog} whose values a route can be given. None has an argument. */
        public static final List<String> FUNCTIONS = List.of(
                "pg_backend_pid",
                "inet_client_addr",
                "inet_client_port",
                "inet_server_addr",
                "inet_server_port",
                "current_query");

        @Override
        public String describe() {
            return "client's " + function + "()";
        }
    }

    /** The time at which the client's statement arrived. */
    record StatementTime() implements RouteParameter {
        @Override
        public int type() {
            return Oid.TIMESTAMPTZ;
        }

        @Override
        public String describe() {
            return "statement time";
        }
    }

    /**
     * The value that a {@link Step.Let} or a {@link Step.BatchedJoin} has given to a parameter. The route's selector may
     * read it too, as a binary argument at the index {@code number - 1}.
     */
    record Computed(int number, int type) implements RouteParameter {
        @Override
        public String describe() {
            return "router's $" + number;
        }
    }

    /**
     * The name of a transaction-local setting that holds a computed parameter's value: the text of an array that is the
     * value, or has it as its only element, or is empty for NULL. The route is bound on all its candidates when the
     * statement starts, so that it shares the statement's snapshot, and the setting is given just before it runs.
     */
    record Setting(int number, int arrayType) implements RouteParameter {
        @Override
        public int type() {
            return Oid.TEXT;
        }

        @Override
        public String describe() {
            return "setting for router's $" + number;
        }
    }

    /** The router's proof to {@code __neki.read_table} that this route may call it with the arguments that the subject spells. */
    record Permit(String subject) implements RouteParameter {
        @Override
        public int type() {
            return Oid.TEXT;
        }

        @Override
        public String describe() {
            return "router's permit";
        }
    }

    /**
     * One field of all the rows of one of the inputs of a {@link Step.Fetch}, as a binary array of one dimension.
     *
     * @param input which input, from 0
     * @param field which of its fields, from 0
     * @param type the array's type, always a built-in one
     * @param elementType the type in the array's header. If it is {@code text} and the field's is not, each element is
     *     the field's text format; otherwise its binary format
     */
    record InputColumn(int input, int field, int type, int elementType) implements RouteParameter {
        @Override
        public String describe() {
            return "field " + (field + 1) + " of input " + (input + 1);
        }
    }

    /** The number of rows of one of the inputs of a {@link Step.Fetch}, as a bigint. */
    record InputRows(int input) implements RouteParameter {
        @Override
        public int type() {
            return Oid.INT8;
        }

        @Override
        public String describe() {
            return "row count of input " + (input + 1);
        }
    }
}
