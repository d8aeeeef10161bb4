// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps 100 MB alive and makes much garbage. How far the heap grows is up to the collector, which
// goes by its own timings, so it differs from run to run.
import java.util.Random;

public class Churn {
    public static void main(String[] args) {
        long[][] live = new long[100_000][];
        Random random = new Random(1);
        long sum = 0;

        for (int i = 0; i < 3_000_000; i++) {
            int slot = random.nextInt(live.length);

            if (live[slot] != null)
                sum += live[slot][0];
            live[slot] = new long[1 + random.nextInt(250)];
            live[slot][0] = i;
        }
        System.out.println(sum);
    }
}
