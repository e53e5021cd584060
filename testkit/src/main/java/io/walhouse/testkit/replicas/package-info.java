/** A model of two ClickHouse replicas behind a balancer, made of two real engines. */
package io.walhouse.testkit.replicas;
