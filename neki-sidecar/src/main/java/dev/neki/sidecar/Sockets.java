package dev.neki.sidecar;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.DefaultEventExecutorChooserFactory;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.EventExecutorChooserFactory.EventExecutorChooser;
import io.netty.util.concurrent.ThreadPerTaskExecutor;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/** Event loops, on epoll where there is one and on NIO elsewhere, and the kinds of channel that fit them. */
public final class Sockets {
    private Sockets() {}

    /** Starts event loops on daemon threads. */
    public static EventLoopGroup newLoops(int threads) {
        return new MultiThreadIoEventLoopGroup(
                threads,
                new ThreadPerTaskExecutor(new DefaultThreadFactory("neki-loop", true)),
                Sockets::chooser,
                Epoll.isAvailable() ? EpollIoHandler.newFactory(0, BriefPolling::new) : NioIoHandler.newFactory());
    }

    public static Class<? extends ServerChannel> serverChannel(EventLoopGroup loops) {
        return isEpoll(loops) ? EpollServerSocketChannel.class : NioServerSocketChannel.class;
    }

    public static Class<? extends Channel> tcpChannel(EventLoopGroup loops) {
        return isEpoll(loops) ? EpollSocketChannel.class : NioSocketChannel.class;
    }

    public static Class<? extends Channel> unixChannel(EventLoopGroup loops) {
        return isEpoll(loops) ? EpollDomainSocketChannel.class : NioDomainSocketChannel.class;
    }

    public static SocketAddress unixAddress(EventLoopGroup loops, Path socket) {
        return isEpoll(loops) ? new DomainSocketAddress(socket.toString()) : UnixDomainSocketAddress.of(socket);
    }

    /** Accepted connections go round the loops. Virtual threads choose at random, so as not to upset that order. */
    private static EventExecutorChooser chooser(EventExecutor[] loops) {
        EventExecutorChooser inTurn = DefaultEventExecutorChooserFactory.INSTANCE.newChooser(loops);
        return () -> Thread.currentThread().isVirtual()
                ? loops[ThreadLocalRandom.current().nextInt(loops.length)]
                : inTurn.next();
    }

    private static boolean isEpoll(EventLoopGroup loops) {
        return Epoll.isAvailable() && loops instanceof IoEventLoopGroup group && group.isIoType(EpollIoHandler.class);
    }
}
