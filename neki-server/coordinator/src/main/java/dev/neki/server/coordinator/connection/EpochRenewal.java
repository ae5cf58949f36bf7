package dev.neki.server.coordinator.connection;

import java.util.OptionalLong;

/** Lets a request that a shard has rejected as stale be sent again, if the change of the schema does not bear on it. */
public interface EpochRenewal {
    /** Renews nothing. */
    EpochRenewal NONE = new EpochRenewal() {
        @Override
        public boolean isWanted() {
            return false;
        }

        @Override
        public OptionalLong renew(long planned, long ofShard) {
            return OptionalLong.empty();
        }
    };

    /** Whether it is worth asking. A transaction that has written nothing can plan its statement again instead. */
    boolean isWanted();

    /** Returns an epoch, at least the shard's, in which what was planned in an earlier one still holds. It may block. */
    OptionalLong renew(long planned, long ofShard);
}
