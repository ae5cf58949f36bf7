package dev.neki.parser;

import dev.neki.parser.SqlToken.Kind;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Step;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells which words of a text are names and which are syntax, at no cost to ordinary parsing. Each token is given a
 * string of its own before the grammar sees it, so the names are the tokens whose very strings end up in the tree.
 */
final class WordRoles {
    private WordRoles() {}

    static List<SqlToken> tokens(String text, boolean standardStrings, Parser.Production<List<? extends Node>> trees) {
        Set<Integer> names = Parser.run(text, standardStrings, grammar -> startsOfNames(grammar, trees));
        List<SqlToken> tokens = new Tokenizer(text, 0, standardStrings).remaining();
        for (int index = 0; index < tokens.size(); index++) {
            SqlToken token = tokens.get(index);
            if (token.isWord()) {
                // The tree may hold a dotted name as one new string.
                boolean dotted = (index > 0 && tokens.get(index - 1).is("."))
                        || (index + 1 < tokens.size() && tokens.get(index + 1).is("."));
                Kind kind = dotted || names.contains(token.start()) ? Kind.IDENTIFIER : Kind.KEYWORD;
                tokens.set(index, new SqlToken(kind, token.text(), token.start()));
            }
        }
        return tokens;
    }

    private static Set<Integer> startsOfNames(Grammar grammar, Parser.Production<List<? extends Node>> trees)
            throws ParseException {
        IdentityHashMap<String, Integer> starts = new IdentityHashMap<>();
        List<Token> identifiers = new ArrayList<>();
        Token token = grammar.jj_nt;
        while (token.kind != GrammarConstants.EOF && token.kind != GrammarConstants.INVALID) {
            token.image = new String(token.image);
            starts.put(token.image, token.start);
            if (token.kind == GrammarConstants.IDENT) {
                identifiers.add(token);
            }
            token.next = grammar.token_source.getNextToken();
            token = token.next;
        }
        Set<Integer> names = new HashSet<>();
        Set<String> parameters = new HashSet<>();
        for (Node tree : trees.parse(grammar)) {
            Trees.strings(tree).forEach(name -> names.add(starts.get(name)));
            Trees.walk(tree, node -> {
                syntaxHeldAsText(node).forEach(word -> names.remove(starts.get(word)));
                parameters.add(parameterName(node));
                return true;
            });
        }
        identifiers.stream()
                .filter(identifier -> parameters.contains(identifier.image))
                .forEach(identifier -> names.add(identifier.start));
        return names;
    }

    /** Returns the words that a node holds although they name nothing of the user's. */
    private static List<@Nullable String> syntaxHeldAsText(Node node) {
        return switch (node) {
            case Literal literal when literal.kind() == Literal.Kind.BOOLEAN -> List.of(literal.value());
            case Option option -> List.of(option.name());
            case FunctionOption.Parallel parallel -> List.of(parallel.safety());
            case PrivilegeStatement.Grant grant -> namesOf(grant.privileges());
            case PrivilegeStatement.Revoke revoke -> namesOf(revoke.privileges());
            case Step.RaiseOption option -> List.of(option.name());
            case Step.Diagnostic diagnostic -> List.of(diagnostic.item());
            default -> List.of();
        };
    }

    private static List<@Nullable String> namesOf(List<PrivilegeStatement.Privilege> privileges) {
        return privileges.stream().map(PrivilegeStatement.Privilege::name).toList();
    }

    /** A configuration parameter's name is a new string in the tree, so it is matched by its spelling. */
    private static String parameterName(Node node) {
        return switch (node) {
            case SettingStatement.SetParameter set -> set.name();
            case SettingStatement.SetFromCurrent set -> set.name();
            case SettingStatement.Reset reset -> reset.name();
            case SessionStatement.Show show -> show.name();
            default -> "";
        };
    }
}
