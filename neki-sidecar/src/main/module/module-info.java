/** What stands beside a data source: the pool, the transports and the connector interface. */
module dev.neki.sidecar {
    requires transitive dev.neki.pgwire;
    requires com.google.common;
    requires io.netty.codec.http2;
    requires io.netty.handler.proxy;
    requires io.netty.transport.classes.epoll;
    requires io.netty.transport.unix.common;
    // gRPC and protobuf may be left out. They are automatic modules, as this small one is, and requiring one automatic
    // module resolves all that are on the module path. So a program that has them need not name them.
    requires io.perfmark;
    requires org.slf4j;
    requires static com.google.protobuf;
    requires static io.grpc;
    requires static io.grpc.netty;
    requires static io.grpc.protobuf;
    requires static io.grpc.stub;
    requires static org.apache.arrow.memory.core;
    requires static org.apache.arrow.vector;
    requires static org.jspecify;

    exports dev.neki.sidecar;
    exports dev.neki.sidecar.connector;
    exports dev.neki.sidecar.connector.grpc;
    exports dev.neki.sidecar.grpc;
    exports dev.neki.sidecar.local;
    exports dev.neki.sidecar.tcp;

    opens dev.neki.sidecar.connector.grpc.v1 to
            com.google.protobuf;
    opens dev.neki.sidecar.remote.v1 to
            com.google.protobuf;

    uses dev.neki.sidecar.Transport;
    uses dev.neki.sidecar.connector.ConnectorFactory;

    provides dev.neki.sidecar.Transport with
            dev.neki.sidecar.local.LocalTransport,
            dev.neki.sidecar.grpc.GrpcTransport,
            dev.neki.sidecar.tcp.TcpTransport;
}
