/** A model of two ClickHouse replicas behind a balancer, made of two real engines. */
@NullMarked
package io.walhouse.testkit.replicas;

import org.jspecify.annotations.NullMarked;
