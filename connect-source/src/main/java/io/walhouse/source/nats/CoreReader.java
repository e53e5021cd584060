package io.walhouse.source.nats;

import io.nats.client.Dispatcher;
import io.nats.client.Message;
import java.security.SecureRandom;
import java.time.Instant;

/** A plain subscription: the server sends each message once, whether or not there is room. */
final class CoreReader implements Reader {
  private final Backlog backlog;
  private final Backlog.Inbox inbox;
  private long serial = new SecureRandom().nextLong();

  CoreReader(Dispatcher dispatcher, Backlog backlog, Backlog.Inbox inbox) {
    this.backlog = backlog;
    this.inbox = inbox;
    Subject subject = inbox.subject;
    if (subject.queue() == null) {
      dispatcher.subscribe(subject.name(), this::receive);
    } else {
      dispatcher.subscribe(subject.name(), subject.queue(), this::receive);
    }
  }

  private void receive(Message message) throws InterruptedException {
    Instant now = Instant.now();
    long nanos = now.getEpochSecond() * 1_000_000_000 + now.getNano();
    inbox.add(nanos, serial++, message.getSubject(), "", message.getData());
  }

  @Override
  public void settle(Lot lot) {
    backlog.release(lot);
  }
}
