package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about an operator class or family. Operators themselves are {@link ObjectStatement.Define}d. */
public sealed interface OperatorStatement extends DdlStatement {
    /** {@code CREATE OPERATOR CLASS name [DEFAULT] FOR TYPE type USING method FAMILY family AS members}. */
    record CreateClass(
            QualifiedName name,
            boolean isDefault,
            TypeName type,
            String method,
            @Nullable QualifiedName family,
            List<Member> members)
            implements OperatorStatement {
        public CreateClass {
            members = List.copyOf(members);
        }

        public CreateClass withName(QualifiedName replacement) {
            return new CreateClass(replacement, isDefault, type, method, family, members);
        }

        public CreateClass withIsDefault(boolean replacement) {
            return new CreateClass(name, replacement, type, method, family, members);
        }

        public CreateClass withType(TypeName replacement) {
            return new CreateClass(name, isDefault, replacement, method, family, members);
        }

        public CreateClass withMethod(String replacement) {
            return new CreateClass(name, isDefault, type, replacement, family, members);
        }

        public CreateClass withFamily(@Nullable QualifiedName replacement) {
            return new CreateClass(name, isDefault, type, method, replacement, members);
        }

        public CreateClass withMembers(List<Member> replacement) {
            return new CreateClass(name, isDefault, type, method, family, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.name(
                    out.keyword("CREATE OPERATOR CLASS")
                            .name(name)
                            .keywordIf(isDefault, "DEFAULT")
                            .node("FOR TYPE", type)
                            .identifier("USING", method),
                    "FAMILY",
                    family);
            out.list("AS", members);
        }
    }

    /** {@code CREATE OPERATOR FAMILY name USING method}. */
    record CreateFamily(ObjectName.UsingMethod family) implements OperatorStatement {

        @Override
        public void print(SqlWriter out) {
            out.node("CREATE OPERATOR FAMILY", family);
        }
    }

    /** {@code ALTER OPERATOR FAMILY name USING method ADD members}. */
    record AddToFamily(ObjectName.UsingMethod family, List<Member> members) implements OperatorStatement {
        public AddToFamily {
            members = List.copyOf(members);
        }

        @Override
        public void print(SqlWriter out) {
            out.node("ALTER OPERATOR FAMILY", family).list("ADD", members);
        }
    }

    /** {@code ALTER OPERATOR FAMILY name USING method DROP slots}. */
    record DropFromFamily(ObjectName.UsingMethod family, List<Slot> slots) implements OperatorStatement {
        public DropFromFamily {
            slots = List.copyOf(slots);
        }

        @Override
        public void print(SqlWriter out) {
            out.node("ALTER OPERATOR FAMILY", family).list("DROP", slots);
        }
    }

    /** Something that a class or family holds. */
    sealed interface Member extends Node {}

    /** {@code OPERATOR strategy operator [FOR ORDER BY family]}; the operator is named with or without its types. */
    record OperatorMember(
            int strategy,
            QualifiedName name,
            @Nullable TypeName left,
            @Nullable TypeName right,
            @Nullable QualifiedName orderFamily)
            implements Member {

        public OperatorMember withStrategy(int replacement) {
            return new OperatorMember(replacement, name, left, right, orderFamily);
        }

        public OperatorMember withName(QualifiedName replacement) {
            return new OperatorMember(strategy, replacement, left, right, orderFamily);
        }

        public OperatorMember withLeft(@Nullable TypeName replacement) {
            return new OperatorMember(strategy, name, replacement, right, orderFamily);
        }

        public OperatorMember withRight(@Nullable TypeName replacement) {
            return new OperatorMember(strategy, name, left, replacement, orderFamily);
        }

        public OperatorMember withOrderFamily(@Nullable QualifiedName replacement) {
            return new OperatorMember(strategy, name, left, right, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("OPERATOR").number(strategy);
            if (left == null && right == null) {
                out.operatorName(name);
            } else {
                out.node(new ObjectName.Operator(name, left, right));
            }
            Clauses.name(out, "FOR ORDER BY", orderFamily);
        }
    }

    /** {@code FUNCTION number (types) function}. */
    record FunctionMember(int number, List<TypeName> types, ObjectName.Routine function) implements Member {
        public FunctionMember {
            types = List.copyOf(types);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(out.keyword("FUNCTION").number(number), types);
            out.node(function);
        }
    }

    /** {@code STORAGE type}. */
    record StorageMember(TypeName type) implements Member {

        @Override
        public void print(SqlWriter out) {
            out.node("STORAGE", type);
        }
    }

    /** {@code OPERATOR | FUNCTION number (types)}. */
    record Slot(ObjectKind kind, int number, List<TypeName> types) implements Node {
        public Slot {
            types = List.copyOf(types);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword(kind).number(number).group(types);
        }
    }
}
