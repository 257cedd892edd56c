#pragma once

#include <string>
#include <vector>

struct Article {
  std::string description;
  std::vector<int> batches;
  long cents;
};

class Pricing {
public:
  virtual ~Pricing() = default;
  virtual long value_of(Article article) const = 0;
};

class ListPrice : public Pricing {
public:
  long value_of(Article article) const override;
};

class Clearance : public Pricing {
public:
  explicit Clearance(long off) : percent_off(off) {}
  long value_of(Article article) const override;

private:
  long percent_off;
};
