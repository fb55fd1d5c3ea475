"""Networks that users write as Flax modules. Flax itself is imported only once one is used."""
