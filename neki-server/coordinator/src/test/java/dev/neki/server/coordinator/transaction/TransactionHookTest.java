package dev.neki.server.coordinator.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.server.coordinator.call.TransactionHook;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When a hook hears of its transaction. */
class TransactionHookTest extends TransactionFixture {
    private final List<String> heard = new ArrayList<>();
    private Runnable lastWork = () -> {};

    private final class Recorder implements TransactionHook {
        @Override
        public void beforeCommit() {
            lastWork.run();
        }

        @Override
        public void afterRollbackToSavepoint() {
            heard.add("rolled back to a savepoint");
        }

        @Override
        public void afterEnd(boolean committed) {
            heard.add(committed ? "committed" : "rolled back");
        }
    }

    @BeforeEach
    void addHook() {
        transaction.hook(Recorder.class, Recorder::new);
        write(1);
    }

    @Test
    void itsLastWritesArePartOfTheCommit() {
        lastWork = () -> write(2);
        transaction.commit();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
        assertThat(heard).containsExactly("committed");
    }

    @Test
    void itsErrorRollsBack() {
        shard(2).on(READ).fails("23503");
        lastWork = () -> read(2);
        assertFails("23503", transaction::commit);
        assertThat(shardsWithCommits()).isEmpty();
        assertThat(heard).containsExactly("rolled back");
    }

    @Test
    void itHearsOfSavepointsAndEndsWithItsTransaction() {
        transaction.rollBackTo(transaction.savepoint());
        transaction.rollBack();
        transaction.commit();
        assertThat(heard).containsExactly("rolled back to a savepoint", "rolled back");
    }
}
