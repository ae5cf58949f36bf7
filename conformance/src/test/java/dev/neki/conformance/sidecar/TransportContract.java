package dev.neki.conformance.sidecar;

import dev.neki.server.cluster.LocalClusterOptions.Transport;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs each test of a subclass on every transport. Together the subclasses are the contract of a sidecar. */
@ParameterizedClass(name = "{0}")
@EnumSource(Transport.class)
abstract class TransportContract {
    @Parameter
    Transport transport;

    Rig rig;

    @BeforeEach
    void setUp() {
        rig = new Rig(transport);
    }

    @AfterEach
    void tearDown() throws SQLException {
        rig.close();
    }
}
